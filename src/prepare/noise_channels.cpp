#include "prepare/noise_channels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/statistics.hpp"

namespace orthant::prepare {

bool looks_like_noise(const Vector& values) {
  // Uniform noise has an excess kurtosis of -1.2; an exponential source a skewness of 2.
  constexpr double most_skewness = 0.3;
  constexpr double most_excess_kurtosis = 1.4;
  // Among hundreds of channels, some stray by three standard errors.
  const double chance = 4 / std::sqrt(static_cast<double>(values.size()));
  Eigen::ArrayXd x = values.array() - values.mean();
  x /= std::sqrt(x.square().mean());
  return std::abs(x.cube().mean()) < std::hypot(most_skewness, chance * std::sqrt(6)) &&
         std::abs(x.square().square().mean() - 3) <
             std::hypot(most_excess_kurtosis, chance * std::sqrt(24));
}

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
    if (explained(i) > 0.25 || variances(i) < loud_ratio * noise) continue;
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
