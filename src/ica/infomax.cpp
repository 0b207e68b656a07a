#include "ica/infomax.hpp"

#include "linalg/dense.hpp"

namespace orthant::ica {

InfomaxProblem::InfomaxProblem(const samples::Population& population, Matrix unmixing, Vector signs)
    : population_(population), signs_(std::move(signs)), current_{std::move(unmixing)} {}

optimize::Evaluation InfomaxProblem::try_step(const Vector& step) {
  const Index k = signs_.size();
  trial_.unmixing = current_.unmixing;
  if (step.size() > 0) trial_.unmixing += unflatten(step, k, k) * current_.unmixing;
  const samples::Outputs outputs{trial_.unmixing, -trial_.unmixing * population_.moments.mean};
  samples::Averages averages = population_.samples.average(kernels::TanhSums{outputs.map()});
  const Matrix cross = averages.matrix(k, k);
  const Matrix covariance = outputs.covariance(population_.moments);
  trial_.variances = covariance.diagonal();
  trial_.correlations = cross.diagonal();
  trial_.slopes = 1 - averages.vector(k).array();
  const Vector log_cosh = averages.vector(k);
  return {covariance.trace() / 2 + signs_.dot(log_cosh) -
              linalg::log_abs_determinant(trial_.unmixing.leftCols(k)),
          flatten(signs_.asDiagonal() * cross + covariance - Matrix::Identity(k, k)),
          2 * population_.samples.epsilon() * log_cosh.sum()};
}

Vector InfomaxProblem::precondition(const Vector& gradient) const {
  // For independent outputs the Hessian has only the 2 x 2 blocks [h_ij 1; 1 h_ji].
  constexpr double least_curvature = 0.01;
  const Index k = signs_.size();
  const Matrix g = unflatten(gradient, k, k);
  const Vector slopes = 1 + signs_.cwiseProduct(current_.slopes).array();
  Matrix step(k, k);
  for (Index i = 0; i < k; ++i) {
    step(i, i) = g(i, i) / (1 + current_.variances(i) * (1 + 0.3 * signs_(i) * current_.slopes(i)));
    for (Index j = 0; j < i; ++j) {
      double a = slopes(i) * current_.variances(j);
      double b = slopes(j) * current_.variances(i);
      const double lift = std::max(least_curvature - (a + b - std::hypot(a - b, 2)) / 2, 0.0);
      a += lift;
      b += lift;
      step(i, j) = (b * g(i, j) - g(j, i)) / (a * b - 1);
      step(j, i) = (a * g(j, i) - g(i, j)) / (a * b - 1);
    }
  }
  return flatten(step);
}

double InfomaxProblem::boldness(const Vector& step) const {
  return linalg::spectral_norm(unflatten(step, signs_.size(), signs_.size())) / 0.5;
}

Vector InfomaxProblem::stable_signs() const {
  const Vector margin = current_.slopes.cwiseProduct(current_.variances) - current_.correlations;
  return margin.unaryExpr([](double x) { return x < 0 ? -1.0 : 1.0; });
}

}  // namespace orthant::ica
