#pragma once

#include <optional>

#include "samples/samples.hpp"

namespace orthant::nonneg {

/// Equal, independent noise on each channel, as the stored samples see it.
struct SensorNoise {
  /// Its covariance, per unit of variance.
  Matrix pattern;
  /// The variance, where discarded dimensions show it: their mean, and the largest.
  std::optional<double> variance;
  double largest_variance = 0;
};

/// Unmixing makes sensor noise correlated, with some covariance R between the outputs. By Stein's
/// lemma, <score_i y_j> is then stiffness_i R_ij at the true solution, and not zero, which biases
/// every noise-free method. This returns the unmixing with that bias removed, to first order.
///
/// Without spare dimensions, the variance comes from the correlations that the bias leaves between
/// the outputs. There is no result unless noise of this kind explains those.
/// @param stiffness Per output, the mean slope of its score at unit variance.
std::optional<Matrix> remove_noise_bias(const samples::Population& population,
                                        const Matrix& unmixing, const Vector& stiffness,
                                        const SensorNoise& noise);

}  // namespace orthant::nonneg
