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
  const double* take(Index count) { return &sums_[std::exchange(next_, next_ + count)]; }

  std::vector<double> sums_;
  double samples_;
  Index next_ = 0;
};

/// What `kernels::MomentSums` yield.
struct Moments {
  Matrix covariance;
  Vector mean;

  Moments() = default;
  Moments(Averages averages, Index size)
      : covariance(averages.symmetric(size)), mean(averages.vector(size)) {
    covariance -= mean * mean.transpose();
  }
};

}  // namespace orthant::samples
