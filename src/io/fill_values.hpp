#pragma once

#include <optional>
#include <vector>

#include "kernels/block.hpp"

namespace orthant::io {

/// The fill values that a file does not declare: one that the user gives, and the customary ones,
/// such as -9999, where most of a sample's channels hold the same.
class FillValues {
 public:
  FillValues() = default;
  /// @param given Zero counts only where a sample is nothing else.
  FillValues(std::vector<Index> wanted_channels, std::optional<double> given)
      : channels_(std::move(wanted_channels)), given_(given) {}

  /// @param values Those of `rows`.
  void replace_by_nan(void* values, const kernels::Rows& rows) const;

 private:
  std::vector<Index> channels_;
  std::optional<double> given_;
};

}  // namespace orthant::io
