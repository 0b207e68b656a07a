#pragma once

#include <cstddef>
#include <vector>

namespace orthant {

using Index = std::ptrdiff_t;

/// A dense matrix, stored row by row.
struct Table {
  Index rows = 0;
  Index columns = 0;
  std::vector<double> values;

  double operator()(Index row, Index column) const { return values[row * columns + column]; }
};

}  // namespace orthant
