#include "io/boxes.hpp"

#include <algorithm>

namespace orthant::io {

Box Box::with_axis(Index axis, Index length) const {
  Box box = *this;
  box.start.insert(box.start.begin() + axis, 0);
  box.extent.insert(box.extent.begin() + axis, length);
  return box;
}

Handle Box::select_in(hid_t dataset) const {
  Handle space(H5Dget_space(dataset));
  const std::vector<hsize_t> first(start.begin(), start.end());
  const std::vector<hsize_t> count(extent.begin(), extent.end());
  H5Sselect_hyperslab(space, H5S_SELECT_SET, first.data(), nullptr, count.data(), nullptr);
  return space;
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
      box.extent[axis] = std::clamp<Index>(count / box.size(), 1, shape[axis] - box.start[axis]);
      if (box.extent[axis] < shape[axis]) break;
    }
    first += box.size();
    count -= box.size();
    boxes.push_back(std::move(box));
  }
  return boxes;
}

}  // namespace orthant::io
