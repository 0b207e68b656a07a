#include "io/glimpse.hpp"

#include <algorithm>
#include <orthant/error.hpp>

#include "io/container.hpp"
#include "io/hdf5/library.hpp"

namespace orthant::io {
namespace {

/// About one for each point across a chart; each costs a seek.
constexpr Index most_stretches = 500;

using RowMajorValues = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Reads the portion's columns at the points of a grid, which counts from its first sample.
void read_grid(hid_t dataset, const Portion& portion, const Box& grid, const Shape& steps,
               float* values) {
  std::vector<hsize_t> start(grid.start.begin(), grid.start.end());
  std::vector<hsize_t> stride(steps.begin(), steps.end());
  std::vector<hsize_t> count(grid.extent.begin(), grid.extent.end());
  start[0] += portion.first;
  // A dataset of one value a sample has no such axis, and HDF5 then does not look at these.
  start.push_back(0);
  stride.push_back(1);
  count.push_back(portion.columns);
  const Handle space(H5Dget_space(dataset));
  count.resize(std::max(H5Sget_simple_extent_ndims(space), 0));
  if (H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), stride.data(), count.data(),
                          nullptr) < 0 ||
      H5Dread(dataset, H5T_NATIVE_FLOAT, make_space(Shape(count.begin(), count.end())), space,
              H5P_DEFAULT, values) < 0)
    throw InputError(file_of(dataset) + ":" + portion.dataset +
                     ": cannot be read; the result is damaged");
}

void read_stretches(hid_t dataset, const Portion& portion, Glimpse& glimpse) {
  const Index count = element_count(portion.shape);
  const Index stretches = count <= portion.most_samples ? 1 : most_stretches;
  const Index length = std::min(count, portion.most_samples) / stretches;
  RowMajorValues values(stretches * length, portion.columns);
  float* next = values.data();
  for (Index i = 0; i < stretches; ++i) {
    glimpse.starts.push_back(count / stretches * i + count % stretches * i / stretches);
    for (const Box& box : boxes_of_range(portion.shape, glimpse.starts.back(), length)) {
      read_grid(dataset, portion, box, Shape(box.extent.size(), 1), next);
      next += element_count(box.extent) * portion.columns;
    }
  }
  glimpse.values = values;
}

void read_map(hid_t dataset, const Portion& portion, Glimpse& glimpse) {
  const Shape& shape = portion.shape;
  std::vector<Index> axes;
  Shape steps(shape.size(), 1);
  Box grid{{}, steps};
  for (Index axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] > 1) axes.push_back(axis);
    grid.start.push_back(shape[axis] / 2);
  }
  if (axes.size() < 2) return;
  for (const Index axis : std::span(axes).last(2)) {
    grid.start[axis] = 0;
    steps[axis] = ceil_div(shape[axis], portion.most_side);
    grid.extent[axis] = ceil_div(shape[axis], steps[axis]);
  }
  RowMajorValues values(element_count(grid.extent), portion.columns);
  read_grid(dataset, portion, grid, steps, values.data());
  glimpse.map = values;
  glimpse.map_width = grid.extent[axes.back()];
}

}  // namespace

Glimpse read_glimpse(const std::string& path, const Portion& portion) {
  const auto lock = lock_hdf5();
  const Handle file = open_for_reading(path);
  const Handle dataset(H5Dopen2(file, portion.dataset.c_str(), H5P_DEFAULT));
  Glimpse glimpse;
  read_stretches(dataset, portion, glimpse);
  read_map(dataset, portion, glimpse);
  return glimpse;
}

}  // namespace orthant::io
