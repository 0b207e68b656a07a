#pragma once

#include <string>
#include <vector>

#include "report/content.hpp"

namespace orthant::report {

/// How a source or the residual is drawn: alike in every figure and for every input.
struct Look {
  std::string name;
  /// What its values are, for an axis.
  std::string quantity;
  /// Of the colours, or `plain_series`.
  Index series = 0;
  /// Where a panel holds it.
  Glimpse Panel::*part = &Panel::amounts;
  Index column = 0;

  /// Of the finite values that were seen, in all inputs.
  double least = 0;
  double most = 0;
  double quartile = 0;  ///< The lower one.
  double mean = 0;
  double skewness = 0;
  double kurtosis = 0;  ///< Excess.
  /// The ends of a map's scale. A few values may lie beyond.
  double low = 0;
  double high = 1;
  /// Whether the scale is even about zero.
  bool is_signed = false;
  /// In even bins up to `high`. They also hold what noise takes below a scale that begins at zero.
  double first_bin = 0;
  std::vector<double> density;

  const Glimpse& in(const Panel& panel) const { return panel.*part; }
  bool is_in(const Panel& panel) const { return column < in(panel).values.cols(); }
};

Look look_of_source(const Content& content, Index source);
Look look_of_residual(const Content& content);

}  // namespace orthant::report
