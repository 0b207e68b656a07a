#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/matrix.hpp"

namespace orthant {

/// The value that sorting would put at `place`.
inline double order_statistic(std::vector<double> values, Index place) {
  std::nth_element(values.begin(), values.begin() + place, values.end());
  return values[place];
}

/// Always one of the values: of two in the middle, the larger.
inline double upper_median(const std::vector<double>& values) {
  return order_statistic(values, std::ssize(values) / 2);
}

inline double median(const std::vector<double>& values) {
  return (upper_median(values) + order_statistic(values, (std::ssize(values) - 1) / 2)) / 2;
}

/// The least value with half of the weight at or below it.
inline double weighted_median(const Vector& values, const Vector& weights) {
  std::vector<std::pair<double, double>> sorted;
  for (Index i = 0; i < values.size(); ++i) sorted.emplace_back(values(i), weights(i));
  std::sort(sorted.begin(), sorted.end());
  double above = weights.sum() / 2;
  for (const auto& [value, weight] : sorted) {
    above -= weight;
    if (above <= 0) return value;
  }
  return sorted.back().first;
}

/// Sums of a sequence's finite values, which tell it from another in every version and on every
/// machine.
struct Checksum {
  double sum = 0;
  double weighted_sum = 0;  ///< Value i counts (i mod 97) + 1 times.
  double non_finite = 0;

  /// Of values that begin at place `first` of the sequence.
  template <class T>
  Checksum(const T* values, Index count, Index first = 0) {
    constexpr Index period = 97;
    for (Index i = 0, weight = first % period; i < count; ++i) {
      weight = weight == period ? 1 : weight + 1;
      if (const double value = values[i]; std::isfinite(value)) {
        sum += value;
        weighted_sum += value * static_cast<double>(weight);
      } else {
        ++non_finite;
      }
    }
  }
};

}  // namespace orthant
