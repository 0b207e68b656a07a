#pragma once

#include <optional>
#include <orthant/options.hpp>

#include "optimize/monitor.hpp"
#include "samples/samples.hpp"

/// Ordinary ICA, for signed sources.
namespace orthant::ica {

struct Solution {
  /// k x stored rows.
  Matrix unmixing;
  optimize::Outcome outcome;
};

/// Separates the first k stored rows, which are about white.
/// @param start A k x k rotation of them, or none to start from FastICA on a subset.
Solution solve(const samples::Population& all, Index k, const std::optional<Matrix>& start,
               const Options& options, optimize::Monitor& monitor);

}  // namespace orthant::ica
