#pragma once

#include "prepare/frame.hpp"

namespace orthant::prepare {

/// A frame's principal axes under some weights of the channels.
struct Spectrum {
  Vector weights;  ///< Zero for channels that are not used.
  Axes axes;
  /// How many of the axes count: the others are only rounding.
  Index dimensions = 0;

  /// The first k axes' white coordinates: k x channels.
  Matrix whitening(const Span& span, Index k) const {
    return axes.rotation.topRows(k) * span.whitening;
  }
  /// The weighted channels' regression on them: channels x k.
  Matrix loadings(const Span& span, Index k) const {
    return weights.asDiagonal() * (span.dewhitening * axes.rotation.topRows(k).transpose());
  }
};

/// Under the frame's own weights.
Spectrum spectrum_of(const Frame& frame);

/// Under weights that even out the noise. That leaves a range which an eigensystem resolves, at a
/// fraction of the cost of `principal_axes`.
Spectrum spectrum_under(const Span& span, const Vector& weights, Index dimensions);

/// The excerpt in the first k white coordinates, about the mean: samples x k.
Matrix leading_scores(const Frame& frame, const Spectrum& spectrum, Index k);

/// What the first k axes leave of the weighted excerpt: samples x channels.
Matrix residuals_of(const Frame& frame, const Spectrum& spectrum, Index k);

}  // namespace orthant::prepare
