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

/// Noise about zero puts half of its variance below it.
bool stays_above_noise(const Matrix& excerpt, const Vector& weights, double noise_variance) {
  double below = 0;
  double whole = 0;
  for (Index j = 0; j < excerpt.cols(); ++j) {
    below += weights(j) * weights(j) * excerpt.col(j).cwiseMin(0).squaredNorm();
    whole += weights(j) * weights(j) * excerpt.col(j).squaredNorm();
  }
  const double by_noise = static_cast<double>(excerpt.rows()) * noise_variance / 2;
  return below < by_noise + std::pow(most_negative_part, 4) * whole;
}

}  // namespace

MixingEvidence examine_mixing(const prepare::Frame& frame, const Model& model, Index samples) {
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
    evidence.residual = {left / total, least / total};
    find_gap(frame, k, std::min(channels, samples - 1), total, evidence.residual);
    noise_variance = least * static_cast<double>(channels) / static_cast<double>(channels - k);
  }

  const Vector scales = reciprocals(columns.colwise().norm());
  const Matrix directions = columns * scales.asDiagonal();
  evidence.cosines = directions.transpose() * directions;
  // A column is the regression of the data on a source of unit variance.
  const double sampling_error = std::sqrt(noise_variance / static_cast<double>(samples));
  evidence.negative_parts =
      directions.cwiseMin(0).colwise().norm().transpose() - sampling_error * scales;
  evidence.is_negative_unlike_the_data = evidence.negative_parts.maxCoeff() > most_negative_part &&
                                         stays_above_noise(frame.excerpt, weights, noise_variance);
  return evidence;
}

}  // namespace orthant::verdict
