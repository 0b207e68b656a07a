#pragma once

#include <optional>
#include <orthant/options.hpp>

#include "methods/nonneg/sensor_noise.hpp"
#include "optimize/monitor.hpp"
#include "samples/samples.hpp"

/// Non-negative ICA (E. Oja and M. Plumbley, Neural Computation 16, 2004), and its refinements.
namespace orthant::nonneg {

/// The stored samples, which are white and centred, as the method sees them.
struct Space {
  /// The leading coordinates with their mean: k of them, or k - 1 if the data has no more.
  AffineMap white;
  /// k coordinates that are white about the origin.
  AffineMap uncentred;
  SensorNoise noise;
  /// Whether centring has removed one of the k dimensions, as it does where sources sum to one.
  bool lost_a_dimension = false;
  /// False if k was chosen on the assumption that the sources are non-negative.
  bool suits_signed_sources = true;
  /// See `way_to_channels`.
  Matrix to_channels;
};

struct Solution {
  /// The sources, at unit variance.
  AffineMap sources;
  optimize::Outcome outcome;
  /// None for signed data, which gets the ordinary ICA solution.
  std::optional<Refinement> refinement;
  /// Without the outliers.
  samples::Samples fitted;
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
