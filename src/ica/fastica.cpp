#include "ica/fastica.hpp"

#include "linalg/dense.hpp"

namespace orthant::ica {

Matrix rough_rotation(const samples::Samples& samples, const Matrix& whitening, Matrix rotation) {
  constexpr int most_iterations = 60;
  constexpr double close_enough = 2e-3;  // 1 - cosine between a row and its update
  const Index k = rotation.rows();
  // Under heavy tails a subset of white samples is far from white.
  const samples::Moments moments(
      samples.average(kernels::MomentSums{samples::linear_map(whitening)}), k);
  const Matrix correction =
      linalg::symmetric_power(moments.covariance + 1e-10 * Matrix::Identity(k, k), -0.5);
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    const Matrix unmixing = rotation * correction;
    samples::Averages averages = samples.average(
        kernels::TanhSums{samples::affine_map(unmixing * whitening, -unmixing * moments.mean)});
    // w <- <g z> - <g'> w, in the outputs' own coordinates; g' = 1 - g^2.
    Matrix update = averages.matrix(k, k);
    update.diagonal().array() -= 1 - averages.vector(k).array();
    update = linalg::polar_factor(update);
    rotation = update * rotation;
    if (1 - update.diagonal().cwiseAbs().minCoeff() < close_enough) break;
  }
  return linalg::polar_factor((rotation * correction).rowwise().normalized());
}

}  // namespace orthant::ica
