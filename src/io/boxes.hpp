#pragma once

#include <vector>

#include "io/hdf5.hpp"

namespace orthant::io {

/// A rectangular part of an array.
struct Box {
  Shape start;
  Shape extent;

  Index size() const { return element_count(extent); }
  /// The same box with one more axis, taken whole.
  Box with_axis(Index axis, Index length) const;
  /// The dataset's space with this box selected.
  Handle select_in(hid_t dataset) const;
};

/// The position of the `index`-th element, counting row by row.
Shape coordinates(const Shape& shape, Index index);

/// The few boxes that hold, in order, `count` consecutive elements from `first`.
std::vector<Box> boxes_of_range(const Shape& shape, Index first, Index count);

}  // namespace orthant::io
