#pragma once

#include <optional>
#include <orthant/options.hpp>

#include "methods/noisy/slide_optimizers.hpp"

/// Noisy mean-field ICA: K. B. Petersen and O. Winther, "The EM algorithm in independent component
/// analysis", ICASSP 2005.
namespace orthant::noisy {

/// The model to fit, in the coordinates of the observations.
struct Task {
  std::vector<Prior> priors;
  NoiseModel noise_model = NoiseModel::isotropic;
  std::optional<Matrix> known_noise;
  std::optional<Matrix> start;
  Constraints constraints;
  /// Without a `start`: one to try beside FastICA's.
  std::optional<Matrix> other_start;
};

/// The priors come back at unit variance, and fixed.
Estimate solve(const Observations& observations, const Task& task, const Options& options,
               optimize::Monitor& monitor);

}  // namespace orthant::noisy
