#include "methods/nonneg/sensor_noise.hpp"

namespace orthant::nonneg {

std::optional<Matrix> remove_noise_bias(const samples::Population& population,
                                        const Matrix& unmixing, const Vector& stiffness,
                                        const SensorNoise& noise) {
  const Index k = unmixing.rows();
  const AffineMap outputs = AffineMap{unmixing, {}}.standardized(population.moments);
  Matrix pattern = outputs.covariance({noise.pattern, {}});
  // Noise blurs an edge, so no output holds much more of it than 1 / stiffness.
  const double most = 2 / pattern.diagonal().cwiseProduct(stiffness).maxCoeff();
  pattern.diagonal().setZero();
  // The step D solves h_i D_ij + D_ji = h_i R_ij.
  const Eigen::ArrayXXd products = stiffness * stiffness.transpose();
  const Matrix step =
      pattern.array() * (products.rowwise() - stiffness.transpose().array()) / (products - 1);
  if (noise.variance)
    return outputs.matrix + std::min(*noise.variance, most) * step * outputs.matrix;

  // After the step the outputs' correlations C + D + D' must be R.
  Matrix correlations = outputs.covariance(population.moments);
  correlations.diagonal().setZero();
  const Matrix expected = pattern - step - step.transpose();
  const double variance = correlations.cwiseProduct(expected).sum() / expected.squaredNorm();
  // Sums over pairs, in units of a correlation's sampling variance 1 / N.
  const auto count = static_cast<double>(population.samples.count());
  const auto pairs = static_cast<double>(k * (k - 1)) / 2;
  const double explained = variance * variance * expected.squaredNorm() / 2 * count;
  const double unexplained = correlations.squaredNorm() / 2 * count - explained;
  const bool is_noise = k > 2 && variance > 0 && variance < most && explained > 9 &&
                        unexplained < 2 * pairs + 6 + 0.1 * explained;
  if (!is_noise) return std::nullopt;
  return outputs.matrix + variance * step * outputs.matrix;
}

}  // namespace orthant::nonneg
