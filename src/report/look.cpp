#include "report/look.hpp"

#include <algorithm>
#include <cmath>

#include "report/markup.hpp"

namespace orthant::report {
namespace {

/// One value in so many lies beyond each end of a scale, so that a few faults do not set it.
constexpr Index clipped_one_in = 1000;
/// A scale begins at zero unless that leaves this share of it empty, as a baseline would.
constexpr double most_empty_share = 0.25;
/// Signed values get a hue for each sign if the lesser reaches this share of the greater.
constexpr double least_other_side = 0.25;
constexpr Index most_bins = 60;

std::vector<double> finite_values(const Content& content, const Look& look) {
  std::vector<double> values;
  for (const Panel& panel : content.panels.shown) {
    if (!look.is_in(panel)) continue;
    for (const float value : look.in(panel).values.col(look.column))
      if (std::isfinite(value)) values.push_back(value);
  }
  return values;
}

/// Sets the moments, the extremes and the quantiles; reorders the values.
void measure(std::vector<double>& values, Look& look) {
  if (values.empty()) return;
  const Eigen::Map<Eigen::ArrayXd> x(values.data(), std::ssize(values));
  look.least = x.minCoeff();
  look.most = x.maxCoeff();
  look.mean = x.mean();
  if (const double deviation = std::sqrt((x - look.mean).square().mean()); deviation > 0) {
    look.skewness = ((x - look.mean) / deviation).cube().mean();
    look.kurtosis = ((x - look.mean) / deviation).square().square().mean() - 3;
  }
  const auto ranked = [&](Index place) {
    std::nth_element(values.begin(), values.begin() + place, values.end());
    return values[place];
  };
  look.quartile = ranked(x.size() / 4);
  look.low = ranked(x.size() / clipped_one_in);
  look.high = ranked(x.size() - 1 - x.size() / clipped_one_in);
}

/// @param pure The value of a pure sample, which the scale reaches if any sample does; or zero.
Look scaled(const Content& content, Look look, bool is_non_negative, double pure) {
  std::vector<double> values = finite_values(content, look);
  measure(values, look);
  const double low_quantile = look.low;
  if (pure > 0) look.high = std::max(look.high, std::min(look.most, pure));
  if (look.high <= look.low) look.high = look.most;
  look.is_signed = !is_non_negative && std::min(-look.low, look.high) >
                                           least_other_side * std::max(-look.low, look.high);
  if (look.is_signed) {
    look.high = std::max(look.high, -look.low);
    look.low = -look.high;
  } else if (is_non_negative && std::abs(look.low) < most_empty_share * look.high) {
    look.low = 0;
  }
  if (pure > 0 && content.has_fractions()) {
    look.low = 0;
    look.high = pure;
  }
  if (look.high <= look.low) look.high = look.low + std::max(std::abs(look.low), 1.0);

  const auto count = static_cast<double>(values.size());
  const Index bins = std::clamp<Index>(std::lround(std::sqrt(count)), 1, most_bins);
  look.first_bin = std::min(look.low, low_quantile);
  const double width = (look.high - look.first_bin) / static_cast<double>(bins);
  look.density.resize(bins);
  for (const double value : values)
    if (value >= look.first_bin && value <= look.high)
      look.density[std::min(static_cast<Index>((value - look.first_bin) / width), bins - 1)] +=
          1 / (count * width);
  return look;
}

}  // namespace

Look look_of_source(const Content& content, Index source) {
  const bool has_abundances = content.has_abundances();
  const char* quantity = content.has_fractions() ? "fraction" : "abundance";
  return scaled(content,
                {.name = content.name_of(source),
                 .quantity = has_abundances ? quantity : "source",
                 .series = source,
                 .column = source},
                has_abundances || content.is_non_negative(), has_abundances ? 1 : 0);
}

Look look_of_residual(const Content& content) {
  return scaled(content,
                {.name = "Residual",
                 .quantity = with_unit("residual", content.unit),
                 .series = plain_series,
                 .part = &Panel::residual},
                true, 0);
}

}  // namespace orthant::report
