#include "prepare/spectrum.hpp"

#include "linalg/dense.hpp"

namespace orthant::prepare {

Spectrum spectrum_of(const Frame& frame) {
  return {used_weights(frame.span, frame.channels), frame.axes, frame.span.rank()};
}

Spectrum spectrum_under(const Span& span, const Vector& weights, Index dimensions) {
  const Matrix root = weights.asDiagonal() * span.dewhitening;
  const linalg::Eigensystem eigen = linalg::eigensystem(root.transpose() * root);
  return {weights, {eigen.vectors.transpose(), eigen.values.cwiseMax(0)}, dimensions};
}

Matrix leading_scores(const Frame& frame, const Spectrum& spectrum, Index k) {
  const Matrix centred = frame.excerpt.rowwise() - frame.channels.mean.transpose();
  return centred * spectrum.whitening(frame.span, k).transpose();
}

Matrix residuals_of(const Frame& frame, const Spectrum& spectrum, Index k) {
  const Matrix weighted =
      (frame.excerpt.rowwise() - frame.channels.mean.transpose()) * spectrum.weights.asDiagonal();
  return weighted -
         leading_scores(frame, spectrum, k) * spectrum.loadings(frame.span, k).transpose();
}

}  // namespace orthant::prepare
