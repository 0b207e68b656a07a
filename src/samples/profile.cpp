#include "samples/profile.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace orthant::samples {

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

std::vector<Profile> profiles(const Samples& samples, const AffineMap& outputs,
                              const kernels::Bins& bins) {
  Averages averages = samples.average(kernels::HistogramSums{outputs, bins});
  std::vector<Profile> result;
  for (Index i = 0; i < outputs.outputs(); ++i) {
    const Vector below = averages.vector(bins.count());
    result.emplace_back(bins, below, averages.vector(bins.count()), samples.count());
  }
  return result;
}

}  // namespace orthant::samples
