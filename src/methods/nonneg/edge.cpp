#include "methods/nonneg/edge.hpp"

#include <algorithm>
#include <cmath>

namespace orthant::nonneg {
namespace {

/// <y^2>, of the values between two bounds alone.
double power_between(const Profile& profile, double low, double high) {
  double sum = 0;
  for (const Profile::Bin& bin : profile.bins())
    if (const double y = (bin.low + bin.high) / 2; y > low && y < high) sum += bin.share * y * y;
  return sum;
}

}  // namespace

double outlier_bound(const Profile& profile) {
  // For a Gaussian edge this is 5.8 deviations out. The constant spares an edge of no width.
  const double low = profile.quantile(0.005);
  return low - 6 * (profile.quantile(0.02) - low) - 0.05;
}

RareEnds::RareEnds(const Profile& profile) {
  // Of the variance. Faults scatter over all outputs, and make little of any.
  constexpr double little = 0.25;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const double low = outlier_bound(profile);
  const double high = -outlier_bound(profile.mirrored());
  // The ends' share is known by difference, as the histogram cuts the farthest values short.
  const double usual = power_between(profile, low, high);
  if (1 - usual < little) return;
  const double lower = power_between(profile, -infinity, low);
  const double upper = power_between(profile, high, infinity);
  below = lower > little * upper;
  above = upper > little * lower;
  dominate = usual < little;
}

Edge sharpest_edge(const Profile& profile, const EdgeLimits& limits, double bound) {
  // Float32 samples cannot place a narrower edge.
  constexpr double least_width = 2e-5;
  Edge best;
  Edge edge;
  double square = 0;  // <f^2>
  for (const Profile::Bin& bin : profile.bins()) {
    if (bin.high < bound) continue;
    const double width = bin.high - bin.low;
    square += width * (2 * edge.depth + width * (edge.share + bin.share / 3));
    edge.depth += width * (edge.share + bin.share / 2);
    edge.share += bin.share;
    edge.position = bin.high;
    const double samples = edge.share * profile.count();
    if (samples < std::max(limits.least_samples, 1.0) ||
        edge.depth < std::max(limits.least_depth, least_width * edge.share))
      continue;
    edge.blur = (square - edge.depth * edge.depth) / (edge.share * edge.share) *
                (1 + 3 / std::sqrt(samples));
    // Much of the mass makes an edge only if it is a heap of equal values, such as zeros.
    const bool is_edge = edge.share <= 0.4 || edge.blur < 0.1 || !std::isfinite(best.blur);
    if (is_edge && edge.blur < best.blur) best = edge;
  }
  return best;
}

}  // namespace orthant::nonneg
