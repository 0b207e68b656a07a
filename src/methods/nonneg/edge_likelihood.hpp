#pragma once

#include "methods/nonneg/cost.hpp"

namespace orthant::nonneg {

/// The likelihood of exponential sources with a stiff edge at zero, over a general matrix:
///
///   L = -log |det B| + sum over i of <y_i> + stiffness_i <f_i^2> / 2,   f = min(0, y)
///
/// Only the negative values enter beyond the moments, so a working set that holds them will do.
/// Steps are y <- y + D (y, 1), or without the 1 where the origin is fixed.
class EdgeLikelihood : public optimize::Problem {
 public:
  struct Model {
    AffineMap outputs;
    Vector stiffness;
    bool learns_floor = true;
    /// Each row's sampling error, as a multiple of the typical one.
    Vector error_ratios;
    /// Each output's `Edge::rare_share`; empty if none is known.
    std::vector<double> rare_shares;
  };

  /// @param bins For a histogram of the negative values in each pass.
  EdgeLikelihood(samples::Samples samples, const Moments& moments, Model model, kernels::Bins bins,
                 bool is_sparse);

  optimize::Evaluation try_step(const Vector& step) override;
  void accept() override;
  Vector precondition(const Vector& gradient) const override;
  double boldness(const Vector& step) const override;
  double distance(const Vector& step, const Vector& gradient) const override;
  Matrix unmixing() const override;
  void state(Archive& archive) override {
    archive(is_sparse_, current_.outputs, current_.negativity, current_.log_determinant);
  }

  AffineMap moved(const Vector& step) const;
  const AffineMap& outputs() const { return current_.outputs; }
  const Negativity& negativity() const { return current_.negativity; }

 private:
  struct Point {
    AffineMap outputs;
    Negativity negativity;
    double log_determinant = 0;  ///< Since the start.
  };

  Index k() const { return model_.stiffness.size(); }
  Index width() const { return k() + (model_.learns_floor ? 1 : 0); }

  samples::Samples samples_;
  const Moments& moments_;
  Model model_;
  kernels::Bins bins_;
  bool is_sparse_;
  Point current_;
  Point trial_;
  Matrix precision_;  ///< The inverse second moment of (y, 1) or y, at the start.
};

}  // namespace orthant::nonneg
