#pragma once

#include <functional>

#include "base/matrix.hpp"

namespace orthant::noisy {

/// What the mixing matrix may be.
struct Constraints {
  /// Of the first columns, at unit length. Their lengths stay free: that is the sources' scale.
  Matrix known_directions;
  bool positive = false;

  bool any() const { return positive || known_directions.cols() > 0; }
  /// The nearest allowed value of column j.
  Vector nearest(Index j, const Vector& column) const;
  Matrix nearest(Matrix mixing) const;
};

/// The directions in which a mixing matrix may move from where it is.
class Freedom {
 public:
  using Solver = std::function<Matrix(const Matrix&)>;

  Freedom() = default;
  /// Holds the entries at zero that the likelihood's gradient would make negative.
  Freedom(const Constraints& constraints, const Matrix& mixing, const Matrix& gradient);

  /// Also holds those that `step` would, and tells whether there were any.
  bool hold_against(const Matrix& step);
  Matrix allowed_part(Matrix step) const;
  /// The Newton step within the allowed directions, given the unconstrained one.
  Matrix solve(const Solver& unconstrained, const Matrix& gradient) const;

  friend void serialize(auto& archive, Freedom& f) {
    archive(f.known_directions_, f.at_zero_, f.held_);
  }

 private:
  Matrix known_directions_;
  Eigen::ArrayXXd at_zero_;
  Eigen::ArrayXXd held_;
};

}  // namespace orthant::noisy
