#include "nonneg/profile.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace orthant::nonneg {

Profile::Profile(const kernels::Bins& bins, const Vector& below, const Vector& above, Index count)
    : count_(static_cast<double>(count)) {
  bins_.reserve(below.size() + above.size());
  for (Index bin = below.size() - 1; bin >= 0; --bin)
    bins_.push_back({-bins.start(bin + 1), -bins.start(bin), below(bin)});
  for (Index bin = 0; bin < above.size(); ++bin)
    bins_.push_back({bins.start(bin), bins.start(bin + 1), above(bin)});
}

double Profile::quantile(double share) const {
  for (const Bin& bin : bins_) {
    if (bin.share > share) return bin.low + (bin.high - bin.low) * share / bin.share;
    share -= bin.share;
  }
  return bins_.back().high;
}

double Profile::share_below(double value) const {
  double share = 0;
  for (const Bin& bin : bins_)
    share += bin.share * std::clamp((value - bin.low) / (bin.high - bin.low), 0.0, 1.0);
  return share;
}

double Profile::depth() const {
  double sum = 0;
  for (const Bin& bin : bins_) sum -= bin.share * std::min((bin.low + bin.high) / 2, 0.0);
  return sum;
}

double Profile::skewness() const {
  std::array<double, 4> moments{};
  for (const Bin& bin : bins_) {
    double power = bin.share;
    for (double& moment : moments) moment += std::exchange(power, power * (bin.low + bin.high) / 2);
  }
  const auto [one, mean, second, third] = moments;
  return (third - 3 * mean * second + 2 * mean * mean * mean) /
         std::pow(std::max(second - mean * mean, 1e-12), 1.5);
}

Profile Profile::mirrored() const {
  Profile result = *this;
  std::reverse(result.bins_.begin(), result.bins_.end());
  for (Bin& bin : result.bins_) bin = {-bin.high, -bin.low, bin.share};
  return result;
}

double Profile::outlier_bound() const {
  // For a Gaussian edge this is 5.8 deviations out. The constant spares an edge of no width.
  const double low = quantile(0.005);
  return low - 6 * (quantile(0.02) - low) - 0.05;
}

Edge Profile::sharpest_edge(const EdgeLimits& limits, double bound) const {
  // Float32 samples cannot place a narrower edge.
  constexpr double least_width = 2e-5;
  Edge best;
  Edge edge;
  double square = 0;  // <f^2>
  for (const Bin& bin : bins_) {
    if (bin.high < bound) continue;
    const double width = bin.high - bin.low;
    square += width * (2 * edge.depth + width * (edge.share + bin.share / 3));
    edge.depth += width * (edge.share + bin.share / 2);
    edge.share += bin.share;
    edge.position = bin.high;
    const double samples = edge.share * count_;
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

std::vector<Profile> profiles(const samples::Samples& samples, const samples::Outputs& outputs,
                              const kernels::Bins& bins) {
  samples::Averages averages = samples.average(kernels::HistogramSums{outputs.map(), bins});
  std::vector<Profile> result;
  for (Index i = 0; i < outputs.size(); ++i) {
    const Vector below = averages.vector(bins.count());
    result.emplace_back(bins, below, averages.vector(bins.count()), samples.count());
  }
  return result;
}

}  // namespace orthant::nonneg
