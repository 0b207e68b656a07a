#include "prepare/uncentred.hpp"

#include "linalg/dense.hpp"

namespace orthant::prepare {

Uncentred whiten_about_origin(const Span& span, const Axes& axes, const Whitening& whitening,
                              const Channels& channels, const Vector& weights, Index k) {
  const Index d = channels.mean.size();
  const Index kept = whitening.mean.size();
  Uncentred result{Matrix(0, d), Matrix(d, 0), Matrix(0, d), Matrix(d, 0)};
  if (kept < span.rank()) result.first_left_out = axes.variances(kept);
  Vector rest = channels.mean - whitening.inverse * whitening.mean;
  double departure = 0;  // in each channel's own size
  for (Index j = 0; j < d; ++j) {
    if (span.dewhitening.row(j).isZero(0)) rest(j) = 0;
    if (span.used[j] != 0)
      departure = std::max(departure,
                           std::abs(rest(j)) / std::hypot(channels.mean(j), channels.deviation(j)));
  }
  if (departure < 1e-5) {
    if (kept < k) return result;
    const Matrix second_moment =
        Matrix::Identity(k, k) + whitening.mean * whitening.mean.transpose();
    result.matrix = linalg::symmetric_power(second_moment, -0.5) * whitening.matrix;
    result.inverse = whitening.inverse * linalg::symmetric_power(second_moment, 0.5);
    return result;
  }

  Matrix directions(d, kept + 1);
  directions << whitening.inverse, rest;
  const Matrix weighted = weights.asDiagonal() * directions;
  const Matrix coordinates =
      linalg::svd(weighted.colwise().normalized()).left.transpose() * weights.asDiagonal();
  Matrix spread(kept + 1, span.rank() + 1);
  spread << coordinates * span.dewhitening, coordinates * channels.mean;
  const linalg::Svd parts = linalg::svd(spread);
  const Matrix leading = parts.left.leftCols(k);
  result.matrix =
      parts.values.head(k).cwiseInverse().asDiagonal() * leading.transpose() * coordinates;
  result.inverse = directions * linalg::solve(coordinates * directions,
                                              leading * parts.values.head(k).asDiagonal());
  if (kept == k)
    result.first_left_out = std::max(result.first_left_out, std::pow(parts.values(k), 2));
  result.gap = std::pow(parts.values(k - 1), 2) / std::max(result.first_left_out, 1e-300);

  if (kept < span.rank()) {
    // Of the discarded white coordinates, these coordinates see a single combination.
    const Matrix discarded = axes.rotation.bottomRows(span.rank() - kept);
    const Matrix seen = spread.leftCols(span.rank()) * discarded.transpose();
    const Matrix combination = linalg::svd(seen).right.col(0).transpose() * discarded;
    result.extra_row = combination * span.whitening;
    result.extra_column = span.dewhitening * combination.transpose();
  }
  return result;
}

}  // namespace orthant::prepare
