#pragma once

#include "optimize/lbfgs.hpp"
#include "samples/samples.hpp"

namespace orthant::nonneg {

/// One pass for outputs y and f = min(0, y).
struct Negativity {
  Matrix cross;       ///< <f y'>
  Vector share;       ///< Of negative values, per output.
  Vector depth;       ///< <|f|>
  Matrix histograms;  ///< Shares of the samples, per output and bin.
  Matrix outer;       ///< <f f'>, if asked for.

  Negativity() = default;
  Negativity(const samples::Samples& samples, const kernels::NegativeSums& request);

  /// J = <f'f> / 2, half the paper's equation 3.5.
  double cost() const { return cross.trace() / 2; }
  /// Whether a pass nearby should visit the negative values one by one.
  bool is_sparse() const { return share.size() >= 8 && share.mean() < 0.015; }
  friend void serialize(auto& archive, Negativity& sums) {
    archive(sums.cross, sums.share, sums.depth, sums.histograms, sums.outer);
  }
};

/// The paper's cost over rotations W, with steps W <- exp(D) W for skew D.
class RotationProblem : public optimize::Problem {
 public:
  /// The outputs are W times `basis`, whose second moment is I + m m', for m = `mean`.
  RotationProblem(samples::Samples samples, AffineMap basis, Vector mean, Matrix rotation);

  optimize::Evaluation try_step(const Vector& step) override;
  void accept() override { current_ = trial_; }
  Vector precondition(const Vector& gradient) const override;
  double boldness(const Vector& step) const override;
  Matrix unmixing() const override { return current_.rotation * basis_.matrix; }
  void state(Archive& archive) override { archive(current_.rotation, current_.negativity); }
  const Matrix& rotation() const { return current_.rotation; }

 private:
  struct Point {
    Matrix rotation;
    Negativity negativity;
  };

  samples::Samples samples_;
  AffineMap basis_;
  Vector mean_;
  Point current_;
  Point trial_;
};

/// The skew step D for a skew gradient G, were the outputs independent: it solves
/// P D M + M D P = G, with P each output's share of negative values and M = <y y'> = I + m m'.
Matrix precondition_turn(const Matrix& gradient, const Vector& share, const Vector& output_mean,
                         Index samples);

}  // namespace orthant::nonneg
