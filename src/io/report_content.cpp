#include "io/report_content.hpp"

#include <algorithm>
#include <cmath>
#include <orthant/error.hpp>
#include <regex>

#include "io/boxes.hpp"
#include "io/catalog.hpp"
#include "io/result_file.hpp"
#include "kernels/block.hpp"

namespace orthant::io {
namespace {

/// Of all sources together, for the statistics and again for the maps.
constexpr Index most_values = 6'000'000;

using RowMajorValues = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

void read_selected(hid_t dataset, hid_t selection, const Shape& extent, float* values) {
  if (H5Dread(dataset, H5T_NATIVE_FLOAT, make_space(extent), selection, H5P_DEFAULT, values) < 0)
    throw InputError(name_of(dataset) + ": cannot be read; the result is damaged");
}

report::Values read_stretches(hid_t dataset, const Shape& shape, Index k) {
  const Index count = element_count(shape);
  const Index stretches = count * k <= most_values ? 1 : 1000;
  const Index length = std::min(count, most_values / k) / stretches;
  RowMajorValues values(stretches * length, k);
  float* next = values.data();
  for (Index i = 0; i < stretches; ++i) {
    for (const Box& samples : boxes_of_range(shape, i * count / stretches, length)) {
      const Box box = samples.with_axis(std::ssize(shape), k);
      read_selected(dataset, box.select_in(dataset), box.extent, next);
      next += box.size();
    }
  }
  return values;
}

void read_map(hid_t dataset, const Shape& shape, Index k, report::Glimpse& glimpse) {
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
    stride[axis] = kernels::ceil_div(shape[axis], side);
    count[axis] = kernels::ceil_div(shape[axis], static_cast<Index>(stride[axis]));
  }
  const Handle space(H5Dget_space(dataset));
  H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), stride.data(), count.data(), nullptr);
  const Shape extent(count.begin(), count.end());
  RowMajorValues values(element_count(extent) / k, k);
  read_selected(dataset, space, extent, values.data());
  glimpse.map = values;
  glimpse.map_width = extent[axes.back()];
}

report::Glimpse read_glimpse(hid_t file, const std::string& path, Index k) {
  report::Glimpse glimpse{exists(file, "/sources") ? "/sources" : "/sources_0"};
  const Handle dataset(H5Dopen2(file, glimpse.dataset.c_str(), H5P_DEFAULT));
  if (!dataset.valid()) return {};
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

/// Among the labels that were copied from the input.
void read_channel_labels(hid_t file, const std::vector<Entry>& entries, report::Content& content) {
  const Index d = content.model.mixing.rows;
  const Handle scale = axis_scale(Handle(H5Dopen2(file, "/mixing", H5P_DEFAULT)), 0);
  const std::regex physical("wave|energ|freq|shift|mass|lambda|emission", std::regex::icase);
  for (const Entry& entry : entries) {
    if (entry.shape != Shape{d} || entry.path.find('/', 1) != std::string::npos) continue;
    if (!entry.is_numeric) {
      content.channel_names = read_text_dataset(file, entry.path);
    } else if ((scale.valid() && name_of(scale) == entry.path) ||
               std::regex_search(entry.path, physical)) {
      content.channel_positions = read_table(file, entry.path).values;
      content.channel_axis = entry.path.substr(1);
    }
  }
}

}  // namespace

report::Content read_report_content(const std::string& path) {
  report::Content content{path, read_model(path)};
  const Handle file = open_for_reading(path);
  for (const std::string& name : attribute_names(file)) {
    if (const auto number = read_number(file, name)) {
      content.numbers[name] = *number;
    } else {
      content.texts[name] = read_texts(file, name);
    }
  }
  const Index k = content.model.mixing.columns;
  const std::vector<Entry> entries = list_datasets(file);
  for (const Entry& entry : entries) {
    if (entry.path.starts_with("/history/"))
      content.history[entry.path.substr(9)] = read_table(file, entry.path).values;
    if (entry.path == "/stability" && entry.shape == Shape{k} && exists(file, "/restarts/angles"))
      content.stability = read_table(file, entry.path).values;
  }
  for (const auto& [name, values] : content.history)
    if (values.size() != content.history.begin()->second.size())
      throw InputError(path + ":/history: its datasets differ in length; the result is damaged");
  content.eigenvalues = read_table(file, "/eigenvalues").values;
  read_channel_labels(file, entries, content);
  content.sources = read_glimpse(file, path, k);
  return content;
}

}  // namespace orthant::io
