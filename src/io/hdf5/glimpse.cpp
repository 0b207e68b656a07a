#include "io/glimpse.hpp"

#include <algorithm>
#include <cmath>
#include <orthant/error.hpp>

#include "io/container.hpp"
#include "io/hdf5/catalog.hpp"

namespace orthant::io {
namespace {

/// Of all sources together, for the statistics and again for the maps.
constexpr Index most_values = 6'000'000;

using RowMajorValues = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

void read_selected(hid_t dataset, hid_t selection, const Shape& extent, float* values) {
  if (H5Dread(dataset, H5T_NATIVE_FLOAT, make_space(extent), selection, H5P_DEFAULT, values) < 0)
    throw InputError(name_of(dataset) + ": cannot be read; the result is damaged");
}

Values read_stretches(hid_t dataset, const Shape& shape, Index k) {
  const Index count = element_count(shape);
  const Index stretches = count * k <= most_values ? 1 : 1000;
  const Index length = std::min(count, most_values / k) / stretches;
  RowMajorValues values(stretches * length, k);
  float* next = values.data();
  for (Index i = 0; i < stretches; ++i) {
    for (const Box& samples : boxes_of_range(shape, i * count / stretches, length)) {
      const Box box = with_axis(samples, std::ssize(shape), k);
      read_selected(dataset, select_box(dataset, box), box.extent, next);
      next += element_count(box.extent);
    }
  }
  return values;
}

void read_map(hid_t dataset, const Shape& shape, Index k, Glimpse& glimpse) {
  std::vector<Index> axes;
  std::vector<hsize_t> start;
  for (Index axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] > 1) axes.push_back(axis);
    start.push_back(shape[axis] / 2);
  }
  if (axes.size() < 2) return;
  start.push_back(0);
  std::vector<hsize_t> stride(start.size(), 1);
  std::vector<hsize_t> count(start.size(), 1);
  count.back() = k;
  const Index side = std::min<Index>(512, std::lround(std::sqrt(most_values / k)));
  for (const Index axis : std::span(axes).last(2)) {
    start[axis] = 0;
    stride[axis] = ceil_div(shape[axis], side);
    count[axis] = ceil_div(shape[axis], static_cast<Index>(stride[axis]));
  }
  const Handle space(H5Dget_space(dataset));
  H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), stride.data(), count.data(), nullptr);
  const Shape extent(count.begin(), count.end());
  RowMajorValues values(element_count(extent) / k, k);
  read_selected(dataset, space, extent, values.data());
  glimpse.map = values;
  glimpse.map_width = extent[axes.back()];
}

}  // namespace

Glimpse read_glimpse(const std::string& path, Index k) {
  const auto lock = lock_hdf5();
  const Handle file = open_for_reading(path);
  Glimpse glimpse;
  glimpse.channel_scale = name_of(axis_scale(Handle(H5Dopen2(file, "/mixing", H5P_DEFAULT)), 0));
  const char* const name = exists(file, "/sources") ? "/sources" : "/sources_0";
  const Handle dataset(H5Dopen2(file, name, H5P_DEFAULT));
  if (!dataset.valid()) return glimpse;
  glimpse.dataset = name;
  Shape shape = shape_of(dataset);
  if (shape.size() < 2 || shape.back() != k || element_count(shape) == 0)
    throw InputError(path + ":" + glimpse.dataset +
                     ": does not go with /mixing; the result is damaged");
  shape.pop_back();
  glimpse.values = read_stretches(dataset, shape, k);
  read_map(dataset, shape, k, glimpse);
  std::erase(shape, 1);
  glimpse.shape = shape;
  return glimpse;
}

}  // namespace orthant::io
