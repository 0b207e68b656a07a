#pragma once

#include <string>
#include <utility>
#include <vector>

namespace orthant::kernels {

/// What the root needs to know of a prior of unit variance.
struct PriorFacts {
  double mean = 0;
  /// About zero.
  bool is_symmetric = false;
  /// Shared EP cannot serve such a prior.
  bool is_discrete = false;
  /// A source is reported as this times the variable.
  double scale = 1;
};

/// As `--prior` spells them.
template <class Prior>
using NamedPriors = std::vector<std::pair<std::string, Prior>>;

}  // namespace orthant::kernels
