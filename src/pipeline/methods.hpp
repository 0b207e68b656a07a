#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pipeline/separator.hpp"

namespace orthant::pipeline {

/// All that the rest of the program knows of a method.
struct MethodEntry {
  Method method;
  std::string name;
  std::string help;
  std::vector<Optimizer> optimizers;
  /// Whether a gap in the spectrum may set the number of sources.
  bool trusts_gap;
  bool allows_more_sources_than_channels;
  /// The separator keeps references to the arguments.
  std::unique_ptr<Separator> (*make_separator)(const Frame&, const Options&, Journal&);
};

/// The default comes first.
const std::vector<MethodEntry>& methods();
const MethodEntry& method_of(const Options& options);

}  // namespace orthant::pipeline
