#include "prepare/fastica.hpp"

#include "linalg/dense.hpp"

namespace orthant::prepare {

namespace {

/// The polar factor: by an eigensystem, which is the faster way, unless that loses digits.
Matrix orthonormal(const Matrix& matrix) {
  const Matrix result = linalg::symmetric_power(matrix * matrix.transpose(), -0.5) * matrix;
  const bool is_sound = (result.rowwise().squaredNorm().array() - 1).abs().maxCoeff() < 1e-13;
  return is_sound ? result : linalg::polar_factor(matrix);
}

}  // namespace

FastIca::FastIca(const samples::Population& population, const Matrix& whitening, Matrix rotation)
    : samples_(population.samples),
      basis_{whitening, -whitening * population.moments.mean},
      rotation_(std::move(rotation)) {
  const Matrix ridge = 1e-10 * Matrix::Identity(basis_.outputs(), basis_.outputs());
  correction_ = linalg::symmetric_power(basis_.covariance(population.moments) + ridge, -0.5);
}

double FastIca::step(double stride) {
  const Index k = basis_.outputs();
  samples::Averages averages =
      samples_.average(kernels::TanhSums{basis_.mixed(rotation_ * correction_)});
  // w <- <g z> - <g'> w, in the outputs' own coordinates; g' = 1 - g^2.
  Matrix update = averages.matrix(k, k);
  update.diagonal().array() -= 1 - averages.vector(k).array();
  constexpr double gaussian_log_cosh = 0.374567207;
  contrast_ = (averages.vector(k).array() - gaussian_log_cosh).abs().sum();
  const Vector signs = update.diagonal().unaryExpr([](double x) { return x < 0 ? -1.0 : 1.0; });
  update = orthonormal(signs.asDiagonal() * update);
  const Matrix identity = Matrix::Identity(k, k);
  rotation_ =
      (stride < 1 ? orthonormal(identity + stride * (update - identity)) : update) * rotation_;
  update.diagonal().setZero();
  return update.rowwise().norm().maxCoeff();
}

Matrix FastIca::rotation() const {
  return orthonormal((rotation_ * correction_).rowwise().normalized());
}

samples::Population start_population(const samples::Samples& all, Index k) {
  const samples::Samples subset = all.subset(start_samples(k));
  return {subset, subset.moments()};
}

Matrix rough_rotation(const samples::Population& population, const Matrix& whitening,
                      Matrix rotation) {
  FastIca iteration(population, whitening, std::move(rotation));
  for (int count = 0; count < 60; ++count)
    if (iteration.step() < 0.06) break;
  return iteration.rotation();
}

}  // namespace orthant::prepare
