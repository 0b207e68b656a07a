#pragma once

#include <optional>

#include "prepare/spectrum.hpp"

namespace orthant::prepare {

/// A variance stands clear of another when it is this many times as large: the signal in it then
/// outweighs the noise.
constexpr double clear_ratio = 2;

/// A tail of the spectrum that is nothing but noise of one strength.
struct Floor {
  Index sources = 0;  ///< The eigenvalues above it.
  /// The Marchenko-Pastur law's parameter: dimensions over independent samples.
  double spread = 0;
  /// Whether that is more than the number of samples explains.
  bool is_widened = false;
  /// Whether the last source stands clear of the floor's top.
  bool is_clear = false;
};

/// The floor that is best attested: a clear one before any other, then one that is not widened.
///
/// Noise that neighbouring samples share, or whose strength varies among them, is worth fewer
/// samples than there are, and spreads its eigenvalues more widely. Sources spread them too, but
/// alike in both halves of the samples, as chance does not.
std::optional<Floor> find_floor(const Frame& frame, const Spectrum& spectrum);

/// The k-th eigenvalue over the largest that noise as uneven as the later ones would have.
double height_above_rest(const Frame& frame, const Spectrum& spectrum, Index k);

}  // namespace orthant::prepare
