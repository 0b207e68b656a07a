#pragma once

#include <orthant/table.hpp>
#include <vector>

namespace orthant::io {

struct Resampled {
  /// A row per target; NaN where the table does not reach, or lacks a value.
  Table table;
  /// How many targets were had in each way. The rest have a row of the table as it is.
  Index interpolated = 0;
  Index averaged = 0;
};

/// A table's columns at other positions, in the same unit and in any order. A target is as wide as
/// the way to its nearest neighbour. Where several rows lie within that, it gets their mean.
/// @param positions Of the table's rows.
Resampled resample(const Table& table, const std::vector<double>& positions,
                   const std::vector<double>& targets);

}  // namespace orthant::io
