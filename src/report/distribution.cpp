#include "report/distribution.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>
#include <vector>

namespace orthant::report {

Distribution::Distribution(const Eigen::Ref<const Eigen::VectorXf>& values) {
  std::vector<double> finite;
  std::copy_if(values.begin(), values.end(), std::back_inserter(finite),
               [](float x) { return std::isfinite(x); });
  if (finite.empty()) return;
  const Eigen::Map<Eigen::ArrayXd> x(finite.data(), std::ssize(finite));
  count = static_cast<double>(x.size());
  const double mean = x.mean();
  const double deviation = std::max(std::sqrt((x - mean).square().mean()), 1e-30);
  skewness = ((x - mean) / deviation).cube().mean();
  kurtosis = ((x - mean) / deviation).square().square().mean() - 3;
  for (const auto& [quantile, place] :
       {std::pair(&low, x.size() / 1000), {&high, x.size() - 1 - x.size() / 1000}}) {
    std::nth_element(finite.begin(), finite.begin() + place, finite.end());
    *quantile = finite[place];
  }
}

}  // namespace orthant::report
