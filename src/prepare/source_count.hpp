#pragma once

#include <string>

#include "prepare/noise_metric.hpp"
#include "samples/samples.hpp"

namespace orthant::prepare {

struct SourceCount {
  Index count = 0;
  /// In words; empty where the count is simply the rank.
  std::string evidence;
  bool rests_on_gap = false;
};

/// The fewest principal components that hold a share of the variance.
SourceCount count_by_share(const Frame& frame, double share);

/// Where no count is given: the sources above a flat floor of noise, or before a clear gap, or else
/// the rank; and one more if they sum to one. Throws `InputError` with suggestions where many
/// channels show none of these.
/// @param scaled The cached samples.
/// @param to_scaled Per channel, from the data's units to theirs.
SourceCount count_sources(const Frame& frame, const Noise& noise, const samples::Samples& scaled,
                          const Vector& to_scaled, const Needs& needs);

}  // namespace orthant::prepare
