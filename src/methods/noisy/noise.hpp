#pragma once

#include <orthant/options.hpp>

#include "base/matrix.hpp"

namespace orthant::noisy {

/// The noise covariance, and the steps that its model allows: Sigma <- R exp(D) R, with R its
/// symmetric root and D a multiple of I, diagonal or symmetric. Arguments called `white` are in the
/// coordinates R^-1 u.
class Noise {
 public:
  Noise() = default;
  /// @param floor No variance falls below it.
  Noise(NoiseModel model, const Matrix& covariance, double floor);

  const Matrix& covariance() const { return covariance_; }
  const Matrix& root() const { return root_; }
  const Matrix& inverse_root() const { return inverse_root_; }
  double log_determinant() const { return log_determinant_; }
  NoiseModel model() const { return model_; }
  bool touches_floor() const { return least_ <= floor_ * (1 + 1e-6); }
  /// The same, with no variance under `least`.
  Noise raised_to(double least) const { return {model_, covariance_, std::max(floor_, least)}; }

  /// The entries of a step.
  Index size() const;
  Noise moved(const Vector& step) const;
  /// The gradient with respect to a step, from that with respect to a general D; zero where it
  /// presses on the floor.
  Vector gradient(const Matrix& white, double unseen_part) const;
  /// The inverse Fisher information, damped by the gradient so that steps stay near 1 at most.
  /// @param white <r r'>
  /// @param unseen Dimensions of pure noise beyond those of `white`.
  Matrix inverse_information(const Matrix& white, const Vector& gradient, Index unseen) const;
  Vector solve(const Matrix& inverse_information, const Vector& gradient) const;
  /// The step that leads to a white covariance.
  Vector step_to(const Matrix& white) const;

  friend void serialize(auto& archive, Noise& n) {
    archive(n.model_, n.floor_, n.least_, n.log_determinant_, n.covariance_, n.root_,
            n.inverse_root_);
  }

 private:
  NoiseModel model_ = NoiseModel::isotropic;
  double floor_ = 0;
  double least_ = 0;
  double log_determinant_ = 0;
  Matrix covariance_;
  Matrix root_;
  Matrix inverse_root_;
};

}  // namespace orthant::noisy
