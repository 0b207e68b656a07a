#pragma once

#include <optional>
#include <orthant/options.hpp>

#include "optimize/monitor.hpp"
#include "samples/samples.hpp"

/// Non-negative ICA: E. Oja and M. Plumbley, Neural Computation 16 (2004).
namespace orthant::nonneg {

struct Solution {
  /// Sources are unmixing z, for the white z that keeps its mean.
  Matrix unmixing;
  optimize::Outcome outcome;
};

/// @param samples White, less their mean.
/// @param mean The mean that they had.
/// @param start An orthogonal matrix to start from, or none to start from FastICA.
Solution solve(const samples::Samples& samples, const Vector& mean,
               const std::optional<Matrix>& start, const Options& options,
               optimize::Monitor& monitor);

}  // namespace orthant::nonneg
