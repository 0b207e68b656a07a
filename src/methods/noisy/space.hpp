#pragma once

#include "methods/noisy/noisy.hpp"
#include "prepare/frame.hpp"

namespace orthant::noisy {

/// That of a fixed noise covariance, by its shape; or else the one to learn.
NoiseModel noise_model_of(const Options& options);

/// Whether the options' model cannot be fitted in principal components.
bool needs_all_channels(const Options& options);

/// The coordinates u = projection (x - offset) that the noisy model is fitted in, with values near
/// one. Under isotropic noise and free mixing they are the leading principal components, and the
/// rest count as pure noise. Otherwise they are the used channels.
class Space {
 public:
  /// @param centred Whether the offset is the data's mean, or zero.
  Space(const prepare::Frame& frame, const Options& options, Index most_sources, bool centred);

  const Matrix& projection() const { return projection_; }
  const Vector& offset() const { return offset_; }
  /// The dimensions that carry noise.
  Index dimensions() const { return projection_.rows() + unseen_; }

  Observations observations(const samples::Samples& samples) const;
  /// The options' model for these priors, in these coordinates. Throws `InputError`.
  Task task(std::vector<Prior> priors, const std::optional<Table>& start = {}) const;

  // Back to the data's units.
  Matrix mixing(const Matrix& fitted) const;
  Table noise_covariance(const Noise& noise) const;
  double log_likelihood(const Estimate& estimate) const;

 private:
  std::optional<Matrix> known_noise() const;

  const prepare::Frame& frame_;
  const Options& options_;
  NoiseModel noise_model_;
  std::vector<Index> used_;
  Vector units_;  ///< Per channel.
  Vector offset_;
  Matrix projection_;
  Matrix inverse_;
  Matrix second_moment_;
  Index unseen_ = 0;
  double unseen_variance_ = 0;
};

}  // namespace orthant::noisy
