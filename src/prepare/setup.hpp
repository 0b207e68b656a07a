#pragma once

#include <optional>
#include <orthant/options.hpp>

#include "parallel/ranks.hpp"

namespace orthant::prepare {

/// Whether inputs that are joined along samples keep their own levels. Signed recordings should, as
/// their zero is arbitrary; the means of non-negative sources are part of the signal.
enum class Levels { shared, own, own_if_signed };

/// What a method asks of the preparation, under given options.
struct Needs {
  /// The largest number of sources that the options name, in whatever way.
  std::optional<Index> most_sources;
  bool allows_more_sources_than_channels = false;
  /// Whether a gap in the spectrum may set the number of sources.
  bool trusts_gap = false;
  /// Whether the model can have a source more than the centred data has dimensions.
  bool fits_fractions = false;
  /// Hold out saturated samples, flat stretches and gross outliers.
  bool screening = false;
  Levels levels = Levels::shared;
  /// Give channels less weight where their noise would displace a source.
  bool discounts_noise_channels = false;
  /// Keep samples with missing values, and flag those. Otherwise such samples are left out.
  bool keeps_gaps = false;
  /// The model cannot be fitted in principal components.
  bool whole_covariance = false;
};

/// From the shape alone, so that the result does not depend on the ranks. Throws `InputError` for
/// a choice that the needs or the build rule out.
Eigensolver choose_eigensolver(const parallel::Ranks& comm, Index channels, const Options& options,
                               const Needs& needs);

/// How a fit is to be prepared.
struct Setup {
  const Options& options;
  Needs needs;
  Eigensolver eigensolver;

  /// Whether no rank holds the covariance.
  bool is_wide() const { return eigensolver != Eigensolver::root; }
};

}  // namespace orthant::prepare
