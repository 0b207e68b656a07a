#include "base/affine_map.hpp"

namespace orthant {

AffineMap AffineMap::mixed(const Matrix& left) const { return {left * matrix, left * bias}; }

AffineMap AffineMap::scaled(const Vector& factors) const {
  return {factors.asDiagonal() * matrix, factors.cwiseProduct(bias)};
}

Vector AffineMap::mean(const Moments& moments) const { return matrix * moments.mean + bias; }

Matrix AffineMap::covariance(const Moments& moments) const {
  const Matrix half = matrix * moments.covariance;
  return half * matrix.transpose();
}

Vector AffineMap::deviation(const Moments& moments) const {
  return (matrix * moments.covariance)
      .cwiseProduct(matrix)
      .rowwise()
      .sum()
      .cwiseMax(1e-30)
      .cwiseSqrt();
}

AffineMap AffineMap::with_unit_variance(const Moments& moments) const {
  return scaled(deviation(moments).cwiseInverse());
}

AffineMap AffineMap::standardized(const Moments& moments) const {
  return AffineMap{matrix, -matrix * moments.mean}.with_unit_variance(moments);
}

AffineMap linear_map(const Matrix& matrix) { return {matrix, Vector::Zero(matrix.rows())}; }

}  // namespace orthant
