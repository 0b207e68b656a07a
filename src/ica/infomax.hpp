#pragma once

#include "optimize/lbfgs.hpp"
#include "samples/samples.hpp"

namespace orthant::ica {

/// The likelihood of extended Infomax (Lee, Girolami and Sejnowski, 1999), for centred outputs y:
///
///   L = -log |det B| + sum over i of <y_i^2 / 2 + sign_i log cosh y_i>
///
/// A sign is 1 for a super-Gaussian source and -1 for a sub-Gaussian one. Steps are
/// B <- (I + D) B, preconditioned as in Picard (Ablin, Cardoso and Gramfort, 2018).
class InfomaxProblem : public optimize::Problem {
 public:
  /// `unmixing` has a column per stored row, and only its first k are not zero.
  InfomaxProblem(const samples::Population& population, Matrix unmixing, Vector signs);

  optimize::Evaluation try_step(const Vector& step) override;
  void accept() override { current_ = trial_; }
  Vector precondition(const Vector& gradient) const override;
  double boldness(const Vector& step) const override;
  Matrix unmixing() const override { return current_.unmixing; }

  /// The signs that make the current point stable.
  Vector stable_signs() const;

 private:
  struct Point {
    Matrix unmixing;
    Vector variances;
    Vector slopes;        ///< <tanh' y>
    Vector correlations;  ///< <y tanh y>
  };

  const samples::Population& population_;
  Vector signs_;
  Point current_;
  Point trial_;
};

}  // namespace orthant::ica
