#pragma once

#include <functional>
#include <vector>

#include "kernels/block.hpp"
#include "kernels/requests.hpp"

namespace orthant::kernels {

/// Picks out samples by their outputs y.
struct Rule {
  enum class Test { any_negative, longer_than_one, shorter_than_one };

  AffineMap map;
  Test test = Test::any_negative;
  /// If given, `any_negative` also picks outputs above these.
  std::vector<double> ceilings;

  friend void serialize(auto& archive, Rule& rule) { archive(rule.map, rule.test, rule.ceilings); }
};

/// The slots of a block's samples that a rule picks, in order.
using Marker = std::function<std::vector<Index>(const Block&)>;
Marker make_marker(const Rule& rule, Precision precision);

}  // namespace orthant::kernels
