#pragma once

#include <utility>
#include <vector>

#include "kernels/requests.hpp"
#include "linalg/matrix.hpp"

namespace orthant::samples {

inline kernels::AffineMap affine_map(const Matrix& matrix, const Vector& bias) {
  return {to_table(matrix), to_list(bias)};
}
inline kernels::AffineMap linear_map(const Matrix& matrix) {
  return affine_map(matrix, Vector::Zero(matrix.rows()));
}

/// A pass's sums divided by the number of samples, to be taken in the request's order.
class Averages {
 public:
  Averages(std::vector<double> sums, Index samples)
      : sums_(std::move(sums)), samples_(static_cast<double>(samples)) {}

  Matrix matrix(Index rows, Index columns) {
    return Eigen::Map<const RowMajorMatrix>(take(rows * columns), rows, columns) / samples_;
  }
  /// From a lower triangle.
  Matrix symmetric(Index size) { return matrix(size, size).selfadjointView<Eigen::Lower>(); }
  Vector vector(Index size) { return matrix(size, 1); }
  double scalar() { return *take(1) / samples_; }

 private:
  const double* take(Index count) { return sums_.data() + std::exchange(next_, next_ + count); }

  std::vector<double> sums_;
  double samples_;
  Index next_ = 0;
};

/// What `kernels::MomentSums` yield.
struct Moments {
  Matrix covariance;
  Vector mean;

  static Moments read(Averages averages, Index size) {
    Moments moments{averages.symmetric(size), averages.vector(size)};
    moments.covariance -= moments.mean * moments.mean.transpose();
    return moments;
  }
};

/// Outputs y = matrix z + bias of stored samples z.
struct Outputs {
  Matrix matrix;
  Vector bias;

  friend void fields(auto& archive, Outputs& outputs) { archive(outputs.matrix, outputs.bias); }
  Index size() const { return matrix.rows(); }
  kernels::AffineMap map() const { return affine_map(matrix, bias); }
  /// left y
  Outputs mixed(const Matrix& left) const { return {left * matrix, left * bias}; }
  Outputs scaled(const Vector& factors) const {
    return {factors.asDiagonal() * matrix, factors.cwiseProduct(bias)};
  }
  Vector mean(const Moments& moments) const { return matrix * moments.mean + bias; }
  Matrix covariance(const Moments& moments) const {
    const Matrix half = matrix * moments.covariance;
    return half * matrix.transpose();
  }
  Vector deviation(const Moments& moments) const {
    return (matrix * moments.covariance)
        .cwiseProduct(matrix)
        .rowwise()
        .sum()
        .cwiseMax(1e-30)
        .cwiseSqrt();
  }
  Outputs with_unit_variance(const Moments& moments) const {
    return scaled(deviation(moments).cwiseInverse());
  }
  Outputs standardized(const Moments& moments) const {
    return Outputs{matrix, -matrix * moments.mean}.with_unit_variance(moments);
  }
};

}  // namespace orthant::samples
