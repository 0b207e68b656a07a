#include "prepare/whitening.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/dense.hpp"

namespace orthant::prepare {
namespace {

std::vector<Index> choose_channels(const Channels& channels, const Matrix& correlation,
                                   std::vector<std::string>& notes) {
  std::vector<Index> used;
  std::vector<Index> constant;
  std::vector<std::string> repeats;
  for (Index j = 0; j < channels.mean.size(); ++j) {
    const double close = 1e-9 * channels.deviation(j);
    const auto twin =
        correlation.size() == 0 ? used.end() : std::find_if(used.begin(), used.end(), [&](Index i) {
          return correlation(i, j) > 1 - 1e-14 &&
                 std::abs(channels.mean(i) - channels.mean(j)) <= close &&
                 std::abs(channels.deviation(i) - channels.deviation(j)) <= close;
        });
    if (channels.is_constant(j)) {
      if (!std::binary_search(channels.dead.begin(), channels.dead.end(), j)) constant.push_back(j);
    } else if (twin != used.end()) {
      repeats.push_back(fmt::format("channel {} repeats channel {}", j, *twin));
    } else {
      used.push_back(j);
    }
  }
  if (constant.size() == 1)
    notes.push_back(fmt::format("channel {} is constant; left out", constant[0]));
  if (constant.size() > 1)
    notes.push_back(fmt::format("channels {} are constant; left out", fmt::join(constant, ", ")));
  if (!repeats.empty()) notes.push_back(fmt::format("{}; left out", fmt::join(repeats, ", ")));
  return used;
}

/// Each channel's float32 rounding variance, generously, as a share of its own variance. The cap
/// keeps float64 data on an offset that float32 could not carry.
Vector rounding_variances(const Channels& channels) {
  constexpr double epsilon = std::numeric_limits<float>::epsilon();
  const Vector size = channels.mean.cwiseQuotient(channels.deviation).array().square() + 1;
  return (epsilon * epsilon * size.array() + 1e-12).min(1e-5);
}

}  // namespace

Matrix Channels::correlation() const {
  Vector scale = covariance.diagonal().cwiseSqrt().cwiseInverse();
  for (Index j = 0; j < scale.size(); ++j)
    if (is_constant(j)) scale(j) = 0;
  return scale.asDiagonal() * covariance * scale.asDiagonal();
}

Span find_span(const Channels& channels) {
  const Index d = channels.mean.size();
  const Matrix correlation = channels.correlation();
  Span span{Matrix(0, d), Matrix(d, 0), std::vector<std::uint8_t>(d), {}};
  const std::vector<Index> used = choose_channels(channels, correlation, span.notes);
  if (used.empty()) return span;

  const linalg::Eigensystem eigen = linalg::eigensystem(correlation(used, used));
  const Vector rounding = rounding_variances(channels)(used);
  std::vector<Index> real;
  for (Index i = 0; i < eigen.values.size(); ++i)
    if (eigen.values(i) > eigen.vectors.col(i).cwiseAbs2().dot(rounding) + 1e-14 * eigen.values(0))
      real.push_back(i);

  span.whitening.setZero(std::ssize(real), d);
  span.dewhitening.setZero(d, std::ssize(real));
  for (Index i = 0; i < span.rank(); ++i) {
    const double spread = std::sqrt(eigen.values(real[i]));
    for (Index position = 0; position < std::ssize(used); ++position) {
      const Index j = used[position];
      const double loading = eigen.vectors(position, real[i]);
      span.whitening(i, j) = loading / spread / channels.deviation(j);
      span.dewhitening(j, i) = loading * spread * channels.deviation(j);
    }
  }
  for (const Index j : used) span.used[j] = 1;
  for (Index j = 0; j < d; ++j) {
    if (span.used[j] != 0 || channels.is_constant(j)) continue;
    const Vector covariances = correlation.col(j).cwiseProduct(channels.deviation);
    span.dewhitening.row(j) = channels.deviation(j) * (span.whitening * covariances).transpose();
  }
  return span;
}

Span span_of_leading(const Channels& channels, const Vector& values, const Matrix& vectors,
                     Index samples) {
  const Index d = channels.mean.size();
  Span span{Matrix(0, d), Matrix(d, 0), std::vector<std::uint8_t>(d), {}};
  const std::vector<Index> used = choose_channels(channels, {}, span.notes);
  for (const Index j : used) span.used[j] = 1;
  const Vector weights = used_weights(span, channels);
  const Vector variances = weights.cwiseProduct(channels.deviation).cwiseAbs2();
  const Vector rounding = rounding_variances(channels)(used).cwiseProduct(variances(used));
  Index rank = 0;
  while (rank < values.size() &&
         values(rank) > 1e-12 * values(0) + vectors(used, rank).cwiseAbs2().dot(rounding))
    ++rank;
  const Vector spread = values.head(rank).cwiseSqrt();
  const Vector widths = reciprocals(weights);
  span.whitening = spread.cwiseInverse().asDiagonal() * vectors.leftCols(rank).transpose() *
                   weights.asDiagonal();
  span.dewhitening = widths.asDiagonal() * vectors.leftCols(rank) * spread.asDiagonal();
  if (rank == values.size() && rank < std::min(std::ssize(used), samples - 1)) {
    span.unseen = std::ssize(used) - rank;
    span.unseen_variance = std::max(variances.sum() - values.sum(), 0.0);
  }
  return span;
}

Vector used_weights(const Span& span, const Channels& channels) {
  Vector weights = Vector::Zero(channels.mean.size());
  for (const Index j : indices_of(span.used)) weights(j) = channels.weights(j);
  return weights;
}

Axes principal_axes(const Span& span, const Channels& channels) {
  const Matrix loadings = used_weights(span, channels).asDiagonal() * span.dewhitening;
  // Decomposing the covariance's root keeps twice the digits that its eigenvalues would.
  const linalg::Svd parts = linalg::svd(loadings);
  return {parts.right.transpose(), parts.values.cwiseAbs2()};
}

Whitening whiten(const Span& span, const Axes& axes, const Channels& channels, Index k) {
  Matrix rotation = axes.rotation.topRows(k);
  if (k == channels.mean.size()) {
    // dewhitening = covariance^(1/2) Q, with Q its polar factor.
    rotation = linalg::polar_factor(span.dewhitening);
  } else {
    const Vector mean = rotation * (span.whitening * channels.mean);
    for (Index i = 0; i < k; ++i) rotation.row(i) *= mean(i) < 0 ? -1 : 1;
  }
  Whitening result{rotation * span.whitening, span.dewhitening * rotation.transpose(), {}};
  result.mean = result.matrix * channels.mean;
  return result;
}

}  // namespace orthant::prepare
