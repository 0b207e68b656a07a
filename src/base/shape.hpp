#pragma once

#include <algorithm>
#include <orthant/array.hpp>
#include <span>
#include <string>
#include <vector>

/// Arithmetic on the shapes and boxes of arrays. Elements are counted row by row.
namespace orthant {

constexpr Index ceil_div(Index n, Index unit) { return (n + unit - 1) / unit; }

Index element_count(std::span<const Index> shape);
/// "252 x 252 x 9"
std::string shape_text(const Shape& shape);
/// Of values that lie row by row without gaps.
Shape dense_strides(const Shape& shape, Index value_bytes = 1);
/// The position of the `index`-th element.
Shape coordinates(const Shape& shape, Index index);
/// How far a position lies from the first.
Index offset_of(const Shape& position, const Shape& strides);

inline Box whole(const Shape& shape) { return {Shape(shape.size()), shape}; }
/// The same box with one more axis, taken whole.
Box with_axis(Box box, Index axis, Index length);
/// Of two boxes that meet.
Box overlap_of(const Box& a, const Box& b);
/// The few boxes that hold, in order, `count` consecutive elements from `first`.
std::vector<Box> boxes_of_range(const Shape& shape, Index first, Index count);

/// How many tiles of one shape cover an array, along each axis.
Shape tile_counts(const Shape& shape, const Shape& tile);
/// The tile at a position among them, cut off at the array's end.
Box tile_at(const Shape& shape, const Shape& tile, const Shape& position);

/// Calls `body` with each tile that a box meets, uncut.
void for_each_tile(const Box& box, const Shape& tile, const std::function<void(const Box&)>& body);

/// @param axes Ascending.
inline bool is_among(const std::vector<Index>& axes, Index axis) {
  return std::binary_search(axes.begin(), axes.end(), axis);
}

/// 0, counts[0], counts[0] + counts[1], ...
std::vector<Index> boundaries(const std::vector<Index>& counts);

}  // namespace orthant
