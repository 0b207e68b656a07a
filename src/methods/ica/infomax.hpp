#pragma once

#include "optimize/lbfgs.hpp"
#include "samples/samples.hpp"

namespace orthant::ica {

/// The likelihood of extended Infomax (Lee, Girolami and Sejnowski, 1999), for centred outputs y:
///
///   L = -log |det B| + sum over i of <y_i^2 / 2 + sign_i log cosh y_i> + log Z(sign_i)
///
/// A sign is 1 for a super-Gaussian source and -1 for a sub-Gaussian one. Steps are
/// B <- (I + D) B, preconditioned as in Picard (Ablin, Cardoso and Gramfort, 2018).
class InfomaxProblem : public optimize::Problem {
 public:
  /// `unmixing` has a column per stored row, and only its first k are not zero.
  InfomaxProblem(const samples::Population& population, Matrix unmixing);

  optimize::Evaluation try_step(const Vector& step) override;
  void accept() override { current_ = trial_; }
  /// Gives each output the sign that makes the current point stable.
  std::optional<optimize::Evaluation> adapt() override;
  Vector precondition(const Vector& gradient) const override;
  double boldness(const Vector& step) const override;
  Matrix unmixing() const override { return current_.unmixing; }
  void state(Archive& archive) override {
    archive(signs_, changes_, current_.unmixing, current_.cross, current_.covariance,
            current_.slopes, current_.log_cosh);
  }

  /// Takes up to `count` nearly Gaussian outputs for sub-Gaussian, whatever they lean to, and tells
  /// whether there were any.
  bool force_sub_gaussian(Index count);

 private:
  struct Point {
    Matrix unmixing;
    Matrix cross;  ///< <tanh(y) y'>
    Matrix covariance;
    Vector slopes;  ///< <tanh' y>
    Vector log_cosh;
  };

  optimize::Evaluation evaluate(const Point& point) const;
  /// Per output: zero for a Gaussian, and otherwise of the sign that is stable.
  Vector leanings() const;

  const samples::Population& population_;
  Vector signs_;
  std::vector<int> changes_;  ///< Of each sign.
  Point current_;
  Point trial_;
};

}  // namespace orthant::ica
