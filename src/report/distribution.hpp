#pragma once

#include <Eigen/Core>

namespace orthant::report {

/// Of one source's finite values in the glimpse, to scale and caption its figures.
struct Distribution {
  double count = 0;
  double skewness = 0;
  double kurtosis = 0;  ///< Excess.
  /// The quantiles at 0.1% and 99.9%.
  double low = 0;
  double high = 0;

  Distribution() = default;
  explicit Distribution(const Eigen::Ref<const Eigen::VectorXf>& values);
};

}  // namespace orthant::report
