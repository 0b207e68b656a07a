#include "prepare/noise_channels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/statistics.hpp"

namespace orthant::prepare {
namespace {

/// Loosely: uniform noise passes, and a line that only one channel sees does not.
bool looks_like_noise(const Vector& values) {
  Eigen::ArrayXd x = values.array() - values.mean();
  x /= std::sqrt(x.square().mean());
  return std::abs(x.cube().mean()) < 0.3 && std::abs(x.square().square().mean() - 3) < 1.4;
}

}  // namespace

void discount_noise_channels(const samples::Samples& scaled, Channels& channels, Span& span) {
  const std::vector<Index> used = indices_of(span.used);
  if (used.size() < 16) return;
  Matrix correlation = channels.correlation()(used, used);
  correlation.diagonal().setZero();
  // The share of each channel's variance that its likest fellow explains.
  const Vector explained = correlation.cwiseAbs2().colwise().maxCoeff();
  if (upper_median(to_list(explained)) < 0.9) return;
  const Vector variances =
      channels.weights(used).cwiseProduct(channels.deviation(used)).cwiseAbs2();
  const double noise = upper_median(to_list(variances.array() * (1 - explained.array()).max(1e-6)));

  Matrix values;
  std::vector<Index> discounted;
  for (Index i = 0; i < explained.size(); ++i) {
    if (explained(i) > 0.25 || variances(i) < 30 * noise) continue;
    if (values.size() == 0) values = scaled.subset(3000).gather();
    if (!looks_like_noise(values.col(used[i]))) continue;
    channels.weights(used[i]) *= std::sqrt(noise / variances(i));
    discounted.push_back(used[i]);
  }
  if (!discounted.empty())
    span.notes.push_back(fmt::format("channel{} {}: nothing but noise; given little weight",
                                     discounted.size() > 1 ? "s" : "",
                                     fmt::join(discounted, ", ")));
}

}  // namespace orthant::prepare
