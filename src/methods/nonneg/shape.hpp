#pragma once

#include "optimize/monitor.hpp"
#include "samples/samples.hpp"

namespace orthant::nonneg {

/// ICA with a learned score: each output's -(log density)' is fitted as a line with eight hinges,
/// which suits any shape, blurred edges included. Steps solve <score(y) y'> = I by Newton's method,
/// as if the outputs were independent.
class ShapeFit {
 public:
  explicit ShapeFit(Matrix unmixing) : unmixing_(std::move(unmixing)) {}

  /// @param tolerance In radians; by default within the sampling error.
  /// @param relearn Whether to fit the scores anew before each step, or to keep the last ones.
  optimize::Outcome refine(const samples::Population& population, std::optional<double> tolerance,
                           bool relearn, optimize::Monitor& monitor);

  const Matrix& unmixing() const { return unmixing_; }
  /// The mean slope of each score.
  const Vector& stiffness() const { return information_; }

 private:
  void learn_scores(const samples::Samples& samples, const AffineMap& outputs);
  Matrix newton_step(const samples::Population& population, const AffineMap& outputs) const;

  Matrix unmixing_;
  // score_i(y) = linear_i y + the sum over m of slopes_im max(0, y - knots_im), less its mean.
  Vector linear_;
  Matrix knots_;
  Matrix slopes_;
  Vector information_;  ///< <score^2>: 1 for a Gaussian, and more for any other shape.
  std::vector<std::uint8_t> is_rare_;  ///< Whether a few samples make nearly all of an output.
};

}  // namespace orthant::nonneg
