#pragma once

#include <optional>
#include <orthant/options.hpp>

#include "methods/nonneg/space.hpp"
#include "optimize/monitor.hpp"
#include "samples/samples.hpp"

/// Non-negative ICA (E. Oja and M. Plumbley, Neural Computation 16, 2004), and its refinements.
namespace orthant::nonneg {

struct Solution {
  /// The sources, at unit variance.
  AffineMap sources;
  optimize::Outcome outcome;
  /// None for signed data, which gets the ordinary ICA solution.
  std::optional<Refinement> refinement;
  /// Without the outliers.
  samples::Samples fitted;
  /// For `mixture`: its columns in the data's units, of any length.
  Matrix mixing;
  /// The mixing matrices of the other admissible solutions.
  std::vector<Matrix> rivals;
};

inline bool is_refined(const Options& options) {
  return options.optimizer == Optimizer::lbfgs && options.refinement != Refinement::none;
}

/// None if the sources prove to be signed, and the space does not suit those.
/// @param start A rotation of the white coordinates, or none to start from FastICA.
std::optional<Solution> solve(const samples::Population& all, const Space& space,
                              const std::optional<Matrix>& start, const Options& options,
                              optimize::Monitor& monitor);

}  // namespace orthant::nonneg
