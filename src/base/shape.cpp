#include "base/shape.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <numeric>

namespace orthant {

Index element_count(std::span<const Index> shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies());
}

std::string shape_text(const Shape& shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, " x "));
}

Shape dense_strides(const Shape& shape, Index value_bytes) {
  Shape strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), value_bytes,
                      std::multiplies());
  return strides;
}

Index offset_of(const Shape& position, const Shape& strides) {
  return std::inner_product(position.begin(), position.end(), strides.begin(), Index{0});
}

Box with_axis(Box box, Index axis, Index length) {
  box.start.insert(box.start.begin() + axis, 0);
  box.extent.insert(box.extent.begin() + axis, length);
  return box;
}

Box overlap_of(const Box& a, const Box& b) {
  Box both;
  for (std::size_t axis = 0; axis < a.start.size(); ++axis) {
    both.start.push_back(std::max(a.start[axis], b.start[axis]));
    both.extent.push_back(std::min(a.start[axis] + a.extent[axis], b.start[axis] + b.extent[axis]) -
                          both.start[axis]);
  }
  return both;
}

Shape coordinates(const Shape& shape, Index index) {
  Shape position(shape.size());
  for (Index axis = std::ssize(shape) - 1; axis >= 0; index /= shape[axis--])
    position[axis] = index % shape[axis];
  return position;
}

std::vector<Box> boxes_of_range(const Shape& shape, Index first, Index count) {
  std::vector<Box> boxes;
  while (count > 0) {
    Box box{coordinates(shape, first), Shape(shape.size(), 1)};
    // Grow from the fastest axis outwards, for as long as each axis is taken whole.
    for (Index axis = std::ssize(shape) - 1; axis >= 0; --axis) {
      box.extent[axis] =
          std::clamp<Index>(count / element_count(box.extent), 1, shape[axis] - box.start[axis]);
      if (box.extent[axis] < shape[axis]) break;
    }
    first += element_count(box.extent);
    count -= element_count(box.extent);
    boxes.push_back(std::move(box));
  }
  return boxes;
}

Shape tile_counts(const Shape& shape, const Shape& tile) {
  Shape counts(shape.size());
  std::transform(shape.begin(), shape.end(), tile.begin(), counts.begin(), ceil_div);
  return counts;
}

Box tile_at(const Shape& shape, const Shape& tile, const Shape& position) {
  Box box;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    box.start.push_back(position[axis] * tile[axis]);
    box.extent.push_back(std::min(tile[axis], shape[axis] - box.start[axis]));
  }
  return box;
}

void for_each_tile(const Box& box, const Shape& tile, const std::function<void(const Box&)>& body) {
  Shape counts;
  for (std::size_t axis = 0; axis < tile.size(); ++axis)
    counts.push_back(ceil_div(box.start[axis] % tile[axis] + box.extent[axis], tile[axis]));
  for (Index i = 0; i < element_count(counts); ++i) {
    Box one{coordinates(counts, i), tile};
    for (std::size_t axis = 0; axis < tile.size(); ++axis)
      one.start[axis] = (box.start[axis] / tile[axis] + one.start[axis]) * tile[axis];
    body(one);
  }
}

std::vector<Index> boundaries(const std::vector<Index>& counts) {
  std::vector<Index> result(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), result.begin() + 1);
  return result;
}

}  // namespace orthant
