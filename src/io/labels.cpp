#include "io/labels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <filesystem>

#include "io/axis_order.hpp"

namespace orthant::io {
namespace {

void copy_plain_attributes(hid_t from, hid_t to) {
  for (const std::string& name : attribute_names(from)) {
    if (name == "CLASS" || name == "NAME" || name.starts_with("DIMENSION_")) continue;  // HDF5's
    const std::vector<std::string> texts = read_texts(from, name);
    if (texts.size() == 1) {
      write_attribute(to, name, texts[0]);
    } else if (!texts.empty()) {
      write_attribute(to, name, texts);
    } else if (const auto number = read_number(from, name)) {
      write_attribute(to, name, *number);
    }
  }
}

/// The copy, or an invalid handle if the name is taken or the dataset cannot be copied.
Handle copy_dataset(hid_t dataset, hid_t file) {
  const std::string name = std::filesystem::path(name_of(dataset)).filename();
  const Handle options(H5Pcreate(H5P_OBJECT_COPY));
  H5Pset_copy_object(options, H5O_COPY_WITHOUT_ATTR_FLAG);
  if (name.starts_with("source") || exists(file, name) ||
      H5Ocopy(dataset, ".", file, name.c_str(), options, H5P_DEFAULT) < 0)
    return {};
  Handle copy(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
  copy_plain_attributes(dataset, copy);
  return copy;
}

/// Calls `body(axis, copy)` with a copy of each of the input's dimension scales.
void copy_scales(const DatasetSource& input, hid_t file,
                 const std::function<void(Index, hid_t)>& body) {
  for (Index axis = 0; axis < std::ssize(shape_of(input.dataset())); ++axis) {
    const Handle scale = axis_scale(input.dataset(), axis);
    if (const Handle copy = scale.valid() ? copy_dataset(scale, file) : Handle(); copy.valid())
      body(axis, copy);
  }
}

void attach_scale(hid_t scale, hid_t file, const char* path, Index axis) {
  const Handle target(H5Dopen2(file, path, H5P_DEFAULT));
  if (target.valid() && shape_of(scale) == Shape{shape_of(target)[axis]})
    H5DSattach_scale(target, scale, axis);
}

void copy_own_attributes(const DatasetSource& input, hid_t file) {
  const Handle group(H5Gcreate2(file, "input", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  copy_plain_attributes(input.dataset(), check(group, "create /input"));
}

void copy_neighbours(const DatasetSource& input, hid_t file) {
  const Shape shape = shape_of(input.dataset());
  const std::filesystem::path own = name_of(input.dataset());
  const Handle group(H5Gopen2(input.dataset(), own.parent_path().c_str(), H5P_DEFAULT));
  H5G_info_t info{};
  H5Gget_info(group, &info);
  for (hsize_t i = 0; i < std::min<hsize_t>(info.nlinks, 1000); ++i) {
    const Handle other(H5Oopen_by_idx(group, ".", H5_INDEX_NAME, H5_ITER_INC, i, H5P_DEFAULT));
    if (!other.valid() || H5Iget_type(other) != H5I_DATASET) continue;
    const Shape extents = shape_of(other);
    const bool is_vector =
        extents.size() == 1 && std::count(shape.begin(), shape.end(), extents[0]) > 0;
    const bool is_band_edges = extents == Shape{input.channels(), 2} && extents != shape;
    if ((is_vector || is_band_edges) && name_of(other) != own) copy_dataset(other, file);
  }
}

}  // namespace

void copy_labels(const DatasetSource& input, hid_t file) {
  copy_own_attributes(input, file);
  const std::vector<Index>& channel_axes = input.channel_axes();
  copy_scales(input, file, [&](Index axis, hid_t scale) {
    const Index before =
        std::lower_bound(channel_axes.begin(), channel_axes.end(), axis) - channel_axes.begin();
    if (is_among(channel_axes, axis)) {
      attach_scale(scale, file, "mixing", 0);
    } else {
      attach_scale(scale, file, "sources", axis - before);
    }
  });
  copy_neighbours(input, file);

  std::vector<std::string> names = axis_names(input.dataset());
  for (auto axis = input.channel_axes().rbegin(); axis != input.channel_axes().rend(); ++axis)
    names.erase(names.begin() + *axis);
  const Handle sources(H5Dopen2(file, "sources", H5P_DEFAULT));
  if (sources.valid() && std::count(names.begin(), names.end(), "") == 0)
    write_attribute(sources, "axes", fmt::format("{},source", fmt::join(names, ",")));
}

void copy_labels_to_rebuilt(const DatasetSource& input, const std::vector<SampleArray>& arrays,
                            hid_t file) {
  copy_own_attributes(input, file);
  const bool has_same_axes = !arrays[0].row_axes.empty();
  copy_scales(input, file, [&](Index axis, hid_t scale) {
    if (has_same_axes) attach_scale(scale, file, "x", axis);
  });
  copy_neighbours(input, file);

  // So that the file reads as the input did, without --channel-axis.
  const std::vector<std::string> own = axis_names(input.dataset());
  const bool is_named = has_same_axes && std::count(own.begin(), own.end(), "") == 0;
  for (const SampleArray& array : arrays) {
    std::vector<std::string> names(array.shape().size(), "sample");
    for (const Index axis : array.row_axes) names[axis] = "channel";
    if (array.row_axes.empty()) names.back() = "channel";
    write_attribute(
        Handle(H5Dopen2(file, array.path.c_str(), H5P_DEFAULT)), "axes",
        fmt::format("{}", fmt::join(is_named && own.size() == names.size() ? own : names, ",")));
  }
}

}  // namespace orthant::io
