#pragma once

#include <string>
#include <vector>

#include "report/content.hpp"

/// The verdict on a result, in plain text.
namespace orthant::report {

/// Of one source's finite values in the glimpse.
struct Distribution {
  double count = 0;
  double deviation = 0;
  double skewness = 0;
  double kurtosis = 0;  ///< Excess.
  /// The quantiles at 0.1% and 99.9%.
  double low = 0;
  double high = 0;
  /// The share that lies more than a fifth of the deviation below zero.
  double negative = 0;

  Distribution() = default;
  explicit Distribution(const Eigen::Ref<const Eigen::VectorXf>& values);
};

struct Finding {
  enum class Level { sound, remark, doubt };

  Level level;
  std::string topic;
  std::string text;
};

struct Verdict {
  std::string headline;
  std::vector<Finding> findings;
  /// Per source, its reasons for doubt.
  std::vector<std::vector<std::string>> doubts;
};

/// @param distributions Per source; empty if the result holds no sources.
Verdict judge(const Content& content, const std::vector<Distribution>& distributions);

}  // namespace orthant::report
