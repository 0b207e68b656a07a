#include "methods/noisy/noise.hpp"

#include <cmath>

#include "linalg/dense.hpp"

namespace orthant::noisy {
namespace {

linalg::Eigensystem decompose(NoiseModel model, const Matrix& matrix) {
  if (model == NoiseModel::full) return linalg::eigensystem(matrix);
  return {matrix.diagonal(), {}};
}

/// The matrix with these eigenvectors, if any, and other eigenvalues.
Matrix compose(const linalg::Eigensystem& eigen, const Vector& values) {
  if (eigen.vectors.size() == 0) return values.asDiagonal();
  const Matrix scaled = eigen.vectors * values.asDiagonal();
  return scaled * eigen.vectors.transpose();
}

}  // namespace

Noise::Noise(NoiseModel model, const Matrix& covariance, double floor)
    : model_(model), floor_(floor) {
  const linalg::Eigensystem eigen = decompose(model, covariance);
  const Vector variances = eigen.values.cwiseMax(floor);
  least_ = variances.minCoeff();
  log_determinant_ = variances.array().log().sum();
  covariance_ = compose(eigen, variances);
  root_ = compose(eigen, variances.cwiseSqrt());
  inverse_root_ = compose(eigen, variances.cwiseSqrt().cwiseInverse());
}

Index Noise::size() const {
  if (model_ == NoiseModel::isotropic) return 1;
  return model_ == NoiseModel::diagonal ? covariance_.rows() : covariance_.size();
}

Noise Noise::moved(const Vector& step) const {
  const Index d = covariance_.rows();
  if (model_ == NoiseModel::isotropic) return {model_, covariance_ * std::exp(step(0)), floor_};
  if (model_ == NoiseModel::diagonal)
    return {model_, covariance_ * Vector(step.array().exp()).asDiagonal(), floor_};
  const linalg::Eigensystem eigen = linalg::eigensystem(unflatten(step, d, d));
  const Matrix half = root_ * compose(eigen, (eigen.values / 2).array().exp());
  return {model_, half * half.transpose(), floor_};
}

Vector Noise::gradient(const Matrix& white, double unseen_part) const {
  if (model_ == NoiseModel::full) {
    Matrix symmetric = (white + white.transpose()) / 2;
    if (!touches_floor()) return flatten(symmetric);
    const linalg::Eigensystem eigen = linalg::eigensystem(covariance_);
    const Matrix free = compose(eigen, (eigen.values.array() > floor_ * (1 + 1e-6)).cast<double>());
    const Matrix half = free * symmetric;
    return flatten(half * free);
  }
  Vector slope = white.diagonal();
  if (model_ == NoiseModel::isotropic) slope = Vector::Constant(1, white.trace() + unseen_part);
  for (Index j = 0; j < slope.size(); ++j)
    if (slope(j) < 0 && covariance_(j, j) <= floor_ * (1 + 1e-6)) slope(j) = 0;
  return slope;
}

Matrix Noise::inverse_information(const Matrix& white, const Vector& gradient, Index unseen) const {
  const Index d = white.rows();
  if (model_ == NoiseModel::full)
    return linalg::inverse(white + std::sqrt(gradient.norm() + 1e-14) * Matrix::Identity(d, d));
  Matrix information = white.cwiseAbs2() / 2;
  if (model_ == NoiseModel::isotropic)
    information = Matrix::Constant(1, 1, information.sum() + static_cast<double>(unseen) / 2);
  information.diagonal() += (gradient.cwiseAbs().array() + 1e-14).matrix();
  return linalg::inverse(information);
}

Vector Noise::solve(const Matrix& inverse_information, const Vector& gradient) const {
  if (model_ != NoiseModel::full) return inverse_information * gradient;
  const Index d = covariance_.rows();
  const Matrix half = inverse_information * unflatten(gradient, d, d);
  return flatten(2 * half * inverse_information);
}

Vector Noise::step_to(const Matrix& white) const {
  if (model_ == NoiseModel::isotropic)
    return Vector::Constant(1, std::log(std::max(white.diagonal().mean(), 1e-6)));
  const linalg::Eigensystem eigen = decompose(model_, white);
  const Vector logs = eigen.values.array().max(1e-6).log();
  return model_ == NoiseModel::diagonal ? logs : flatten(compose(eigen, logs));
}

}  // namespace orthant::noisy
