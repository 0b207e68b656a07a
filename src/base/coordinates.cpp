#include "base/coordinates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace orthant {
namespace {

double mean_step(std::span<const double> values) {
  return (values.back() - values.front()) / static_cast<double>(values.size() - 1);
}

/// Of the steps, as multiples of their mean, the share that `is_odd`; all if there is no mean.
double share_of_steps(std::span<const double> values, bool (*is_odd)(double)) {
  if (values.size() < 2) return 1;
  const double usual = mean_step(values);
  double odd = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    const double step = (values[i] - values[i - 1]) / usual;
    if (!std::isfinite(step)) return 1;
    odd += is_odd(step) ? 1 : 0;
  }
  return odd / static_cast<double>(values.size() - 1);
}

bool goes_back(double step) { return step <= 0; }

/// Gaps and overlaps are rarer than this.
constexpr double most_odd_steps = 0.05;

}  // namespace

bool runs_one_way(std::span<const double> values) {
  return share_of_steps(values, goes_back) < most_odd_steps;
}

bool runs_evenly(std::span<const double> values) {
  return share_of_steps(values, goes_back) == 0 && share_of_steps(values, [](double step) {
                                                     return std::abs(step - 1) > 0.5;
                                                   }) < most_odd_steps;
}

bool is_even(std::span<const double> values, Index stride) {
  // Of a step: above the rounding of times to milliseconds at 256 Hz, and below one lost sample.
  constexpr double most_error = 0.3;
  const double step = mean_step(values);
  for (std::size_t i = 0; i < values.size(); ++i)
    if (!(std::abs(values[i] - values[0] - step * static_cast<double>(i)) <
          most_error * std::abs(step) / static_cast<double>(stride)))
      return false;
  return true;
}

Coordinate with_positions(Coordinate heading, std::vector<double> values) {
  heading.first = values.front();
  if (values.size() > 1) heading.step = mean_step(values);
  if (std::ssize(values) <= longest_listed_axis || !is_even(values))
    heading.values = std::move(values);
  return heading;
}

std::vector<double> positions_of(const Coordinate& coordinate, Index count) {
  std::vector<double> positions(count);
  for (Index i = 0; i < count; ++i) positions[i] = coordinate.at(i);
  return positions;
}

std::vector<double> spacings_of(const std::vector<double>& positions) {
  std::vector<double> sorted = positions;
  std::ranges::sort(sorted);
  std::vector<double> spacings;
  spacings.reserve(positions.size());
  for (const double position : positions) {
    const auto [from, to] = std::equal_range(sorted.begin(), sorted.end(), position);
    const double nearest = std::min(from == sorted.begin() ? HUGE_VAL : position - from[-1],
                                    to == sorted.end() ? HUGE_VAL : *to - position);
    spacings.push_back(std::isfinite(nearest) ? nearest : 0);
  }
  return spacings;
}

std::string position_text(double position, const Coordinate& coordinate) {
  return fmt::format("{:g}{}{}", position, coordinate.unit.empty() ? "" : " ", coordinate.unit);
}

std::string coordinate_text(const Coordinate& coordinate, std::optional<Index> count) {
  const std::string name = coordinate.name.empty() ? "positions" : coordinate.name;
  if (!coordinate.values.empty()) count = std::ssize(coordinate.values);
  return count ? fmt::format("{} {:g} to {}", name, coordinate.at(0),
                             position_text(coordinate.at(*count - 1), coordinate))
               : fmt::format("{} from {:g} in steps of {}", name, coordinate.first,
                             position_text(coordinate.step, coordinate));
}

}  // namespace orthant
