#include "verdict/mixing.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/dense.hpp"
#include "verdict/thresholds.hpp"

namespace orthant::verdict {
namespace {

/// The mean square of x - offset outside the columns' span, over the directions that are known.
/// @param columns Weighted.
double variance_outside(const prepare::Frame& frame, const Vector& weights, const Matrix& columns,
                        const Vector& offset) {
  // <(x - offset)(x - offset)'> = root root'
  Matrix root(weights.size(), frame.span.rank() + 1);
  root << frame.span.dewhitening, frame.channels.mean - offset;
  root = weights.asDiagonal() * root;
  const Matrix basis = linalg::svd(columns).left;
  return std::max(root.squaredNorm() - (basis.transpose() * root).squaredNorm(), 0.0);
}

/// Finds the largest fall after the k-th eigenvalue that has at least as many dimensions behind it
/// as it adds: only so many make a floor of noise.
void find_gap(const prepare::Frame& frame, Index k, Index dimensions, double total,
              Residual& residual) {
  const Vector& values = frame.axes.variances;
  const Index known = frame.span.unseen > 0 ? values.size() - 1 : values.size();
  double largest = clear_gap;
  for (Index count = k + 1; count <= std::min(known, (k + dimensions) / 2); ++count) {
    const double next = count < values.size() ? values(count) : 0;
    if (values(count - 1) <= largest * next) continue;
    residual.clear_dimensions = count;
    residual.clear_share = values.segment(k, count - k).sum() / total;
    if (next > 0) largest = values(count - 1) / next;
  }
}

/// The share of the excerpt's power about `level` that lies below it, beyond the half of the noise
/// that would.
double share_below(const Matrix& excerpt, const Vector& level, const Vector& weights,
                   double noise_variance) {
  double below = -static_cast<double>(excerpt.rows()) * noise_variance / 2;
  double whole = 0;
  for (Index j = 0; j < excerpt.cols(); ++j) {
    const auto values = weights(j) * (excerpt.col(j).array() - level(j));
    below += values.min(0).square().sum();
    whole += values.square().sum();
  }
  return below > 0 ? below / whole : 0;
}

}  // namespace

MixingEvidence examine_mixing(const prepare::Frame& frame, const Model& model,
                              const methods::Assumptions& assumptions, Index samples) {
  const Vector weights = prepare::used_weights(frame.span, frame.channels);
  const Matrix columns = weights.asDiagonal() * to_matrix(model.mixing);
  const Index k = columns.cols();
  const Index channels = std::ssize(indices_of(frame.span.used));
  const Vector& values = frame.axes.variances;
  const double unseen = frame.span.unseen_variance;
  const double total = values.sum() + unseen;

  MixingEvidence evidence;
  double noise_variance = 0;  // of all channels together
  if (k < channels) {
    const double least = values.tail(std::max<Index>(values.size() - k, 0)).sum() + unseen;
    const double left = variance_outside(frame, weights, columns, to_vector(model.offset)) + unseen;
    // Principal components take in some noise. Beside known columns, the next may be a source.
    const Index of_noise = assumptions.columns_are_known ? (k + values.size()) / 2 : k;
    const double absorbed = k < values.size() ? static_cast<double>(k) * values(of_noise) : 0;
    evidence.residual = {left / total, least / total, (left - least - absorbed) / total};
    find_gap(frame, k, std::min(channels, samples - 1), total, evidence.residual);
    noise_variance = least * static_cast<double>(channels) / static_cast<double>(channels - k);
  }

  const Vector scales = reciprocals(columns.colwise().norm());
  const Matrix directions = columns * scales.asDiagonal();
  evidence.cosines = directions.transpose() * directions;
  // A column is the regression of the data on a source of unit variance, so it has this error.
  const double sampling_variance = noise_variance / static_cast<double>(samples);
  const Vector negative_squares = directions.cwiseMin(0).colwise().squaredNorm();
  evidence.negative_parts =
      (negative_squares - sampling_variance * scales.cwiseAbs2()).cwiseMax(0).cwiseSqrt();
  const auto share_below_level = [&](const Vector& level) {
    return share_below(frame.excerpt, level, weights, noise_variance);
  };
  evidence.is_negative_unlike_the_data =
      assumptions.sources_are_non_negative && frame.excerpt.size() > 0 &&
      evidence.negative_parts.maxCoeff() > most_negative_part &&
      std::sqrt(share_below_level(Vector::Zero(weights.size()))) < most_negative_data;
  if (assumptions.is_physical_mixture)
    evidence.share_below_offset = share_below_level(to_vector(model.offset));
  return evidence;
}

}  // namespace orthant::verdict
