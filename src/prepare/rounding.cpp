#include "prepare/rounding.hpp"

#include <algorithm>
#include <numeric>

#include "prepare/noise_floor.hpp"

namespace orthant::prepare {
namespace {

/// A channel with fewer values holds counts or states, which are exact.
constexpr Index least_rounded_levels = 20;

/// The least difference between two values. If they were never rounded, it is negligible.
double storage_step(std::vector<double> values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  if (std::ssize(values) < least_rounded_levels) return 0;
  std::adjacent_difference(values.begin(), values.end(), values.begin());
  return *std::min_element(values.begin() + 1, values.end());
}

}  // namespace

Index rank_above_rounding(const Frame& frame) {
  const Index rank = frame.span.rank();
  if (frame.span.unseen > 0) return rank;
  Vector variances = Vector::Zero(frame.channels.mean.size());
  for (Index j = 0; j < frame.excerpt.cols(); ++j)
    variances(j) = std::pow(storage_step(to_list(frame.excerpt.col(j))), 2) / 12;
  // Rounding's share of each white coordinate; the span's come strongest first.
  const Vector shares = frame.span.whitening.cwiseAbs2() * variances;
  Index kept = rank;
  while (kept > 1 && clear_ratio * shares(kept - 1) > 1) --kept;
  // Faint noise near the steps' size is a floor, and is not cut in two.
  return kept < rank && shares(kept) > clear_ratio * shares(kept - 1) ? kept : rank;
}

}  // namespace orthant::prepare
