#pragma once

#include <utility>
#include <vector>

#include "base/affine_map.hpp"

namespace orthant::samples {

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
  void skip(Index count) { take(count); }
  double scalar() { return *take(1) / samples_; }

 private:
  const double* take(Index count) { return sums_.data() + std::exchange(next_, next_ + count); }

  std::vector<double> sums_;
  double samples_;
  Index next_ = 0;
};

/// What `kernels::MomentSums` yield.
inline Moments read_moments(Averages averages, Index size) {
  Moments moments{averages.symmetric(size), averages.vector(size)};
  moments.covariance -= moments.mean * moments.mean.transpose();
  return moments;
}

}  // namespace orthant::samples
