#include "prepare/gaps.hpp"

#include <fmt/format.h>

#include <cmath>

namespace orthant::prepare {

GapSource::GapSource(const samples::Source& source, std::vector<double> fills,
                     std::vector<Index> unwanted)
    : SourceView(source), fills_(std::move(fills)), unwanted_(std::move(unwanted)) {}

kernels::Rows GapSource::read(Index first, Index count, kernels::Buffer& buffer) const {
  kernels::Buffer raw_buffer;
  const kernels::Rows raw = viewed().read(first, count, raw_buffer);
  const Index d = raw.channels;
  auto* const rows = buffer.reserve_for<double>(count * 2 * d);
  for (Index t = 0; t < count; ++t) {
    double* const values = rows + t * 2 * d;
    for (Index j = 0; j < d; ++j) values[j] = raw.at(t, j);
    for (const Index j : unwanted_) values[j] = std::nan("");
    bool has_any = false;
    for (Index j = 0; j < d; ++j) {
      values[d + j] = std::isfinite(values[j]) ? 1 : 0;
      has_any = has_any || values[d + j] > 0;
      if (values[d + j] == 0) values[j] = fills_[j];
    }
    if (!has_any) std::fill_n(values, 2 * d, std::nan(""));
  }
  return {rows, Precision::float64, 2 * d, count};
}

samples::Projection projection_with_gaps(kernels::Scaling scaling, const Matrix& matrix,
                                         const Vector& mean, const Vector& deviation,
                                         const std::vector<Index>& used) {
  const Index d = mean.size();
  const Index rows = matrix.rows();
  Matrix doubled = Matrix::Zero(2 * rows, 2 * d);
  doubled.topLeftCorner(rows, d) = matrix;
  for (Index i = 0; i < rows; ++i) doubled(rows + i, d + used[i]) = 1;
  return {std::move(scaling), doubled, (Vector(2 * d) << mean, Vector::Zero(d)).finished(),
          (Vector(2 * d) << deviation, Vector::Ones(d)).finished()};
}

std::vector<double> means_without_gaps(const Survey& doubled, const std::vector<double>& fills) {
  const Index d = std::ssize(fills);
  const Vector mean = doubled.mean();
  std::vector<double> means = fills;
  for (Index j = 0; j < d; ++j)
    if (mean(d + j) > 0) means[j] += (mean(j) - fills[j]) / mean(d + j);
  return means;
}

Survey pairwise_survey(const Survey& doubled) {
  const Index d = doubled.variances.size() / 2;
  const Vector presence = doubled.mean().tail(d);
  const Vector unscale = to_vector(doubled.scaling.scale).tail(d).cwiseInverse();
  const Matrix together = unscale.asDiagonal() *
                              doubled.moments.covariance.bottomRightCorner(d, d) *
                              unscale.asDiagonal() +
                          presence * presence.transpose();
  Survey result = doubled;
  result.scaling.shift.resize(d);
  result.scaling.scale.resize(d);
  result.moments = {
      doubled.moments.covariance.topLeftCorner(d, d).cwiseQuotient(together.cwiseMax(1e-12)),
      doubled.moments.mean.head(d)};
  result.variances = result.moments.covariance.diagonal();
  for (Index j = 0; j < d; ++j)
    if (presence(j) == 0) result.dead_channels.push_back(j);
  result.presence = presence;
  const auto live = static_cast<double>(d - std::ssize(result.dead_channels));
  result.notes.push_back(fmt::format("{:.3g}% of the values are missing, and are integrated out",
                                     100 * (1 - presence.sum() / live)));
  return result;
}

}  // namespace orthant::prepare
