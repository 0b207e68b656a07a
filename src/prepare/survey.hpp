#pragma once

#include <string>
#include <vector>

#include "kernels/transfer.hpp"
#include "samples/averages.hpp"
#include "samples/store.hpp"
#include "samples/team.hpp"

namespace orthant::prepare {

/// What one read of the raw samples tells; the same on every rank.
struct Survey {
  /// Leaves each channel near zero mean and unit spread. A dead channel's scale is zero.
  kernels::Scaling scaling;
  /// Unwanted, or without any finite value; ascending.
  std::vector<Index> dead_channels;
  Index masked_samples = 0;
  int reads = 0;
  Index valid_samples = 0;
  /// The valid ones that the cache does not hold out.
  Index fitted_samples = 0;
  /// Of the scaled fitted samples, summed in float64.
  Moments moments;
  /// The covariance's diagonal. A wide survey has only this, and the mean.
  Vector variances;
  bool is_wide = false;
  /// The scaled values, summed with weights that vary from block to block: it tells their order.
  double checksum = 0;
  /// Where gaps are integrated out, the share of the samples that have each channel; else empty.
  Vector presence;
  /// What was left out, in words.
  std::vector<std::string> notes;

  /// In the data's units.
  Vector mean() const;
  Vector deviation() const;
};

/// Reads the source, and again only if its first samples misled about the scaling or a channel is
/// dead. Keeps the scaled samples in `cache`, if given. Collective.
/// @param stops_at_gaps Return as soon as some sample proves invalid, for a caller that will fill
/// it.
Survey survey(const samples::Team& team, const samples::Source& source, samples::Store* cache,
              bool is_wide = false, bool stops_at_gaps = false);

/// One read under a given scaling. Collective.
Survey survey_with(const samples::Team& team, const samples::Source& source,
                   kernels::Scaling scaling, bool is_wide);

}  // namespace orthant::prepare
