#include "io/hdf5/labels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <filesystem>

#include "io/hdf5/dataset.hpp"

namespace orthant::io {
namespace {

/// Without HDF5's own.
Json plain_attributes(hid_t object) {
  const Json all = read_attributes(object);
  Json plain = Json::object();
  for (const auto& [name, value] : all.items()) {
    if (name == "CLASS" || name == "NAME" || name.starts_with("DIMENSION_")) continue;
    plain[name] = value.is_array() && value.size() == 1 ? value[0] : value;
  }
  return plain;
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
  write_attributes(copy, plain_attributes(dataset));
  return copy;
}

void attach_scale(hid_t scale, hid_t file, const char* path, Index axis) {
  const Handle target(H5Dopen2(file, path, H5P_DEFAULT));
  if (target.valid() && axis < std::ssize(shape_of(target)) &&
      shape_of(scale) == Shape{shape_of(target)[axis]})
    H5DSattach_scale(target, scale, axis);
}

void copy_from_file(const Hdf5Array& array, const Contents& contents, Hdf5Record& record) {
  const hid_t file = record.file();
  const ArraySource& input = *contents.labelled;
  const Shape& shape = array.info().shape;
  const std::vector<Index>& channel_axes = input.channel_axes();
  record.add_attributes("/input", plain_attributes(array.dataset()));
  for (Index axis = 0; axis < std::ssize(shape); ++axis) {
    const Handle scale = axis_scale(array.dataset(), axis);
    const Handle copy = scale.valid() ? copy_dataset(scale, file) : Handle();
    if (!copy.valid()) continue;
    if (contents.is_rebuilt) {
      if (!contents.arrays[0].row_axes.empty()) attach_scale(copy, file, "x", axis);
    } else if (is_among(channel_axes, axis)) {
      attach_scale(copy, file, "mixing", 0);
    } else {
      attach_scale(copy, file, "sources",
                   axis - (std::ranges::lower_bound(channel_axes, axis) - channel_axes.begin()));
    }
  }
  array.for_each_label([&](hid_t other, const std::string& /*path*/) {
    const Shape extents = shape_of(other);
    if (extents.size() == 1 ? std::ranges::count(shape, extents[0]) > 0
                            : extents[0] == input.channels())
      copy_dataset(other, file);
  });
}

/// Unless a name is missing, or the axes are others.
void name_axes(Hdf5Record& record, const std::string& path, const std::vector<std::string>& names) {
  const Handle dataset(H5Dopen2(record.file(), path.c_str(), H5P_DEFAULT));
  if (dataset.valid() && names.size() == shape_of(dataset).size() &&
      std::ranges::count(names, "") == 0)
    write_attributes(dataset, {{"axes", fmt::format("{}", fmt::join(names, ","))}});
}

}  // namespace

void copy_labels(const Contents& contents, Hdf5Record& record) {
  const ArraySource& input = *contents.labelled;
  const std::vector<std::string>& names = input.array().info().axis_names;
  record.add_attributes("/input", Json::object());
  if (const auto* stored = dynamic_cast<const Hdf5Array*>(&input.array()))
    copy_from_file(*stored, contents, record);

  if (!contents.is_rebuilt) {
    std::vector<std::string> kept;
    for (Index axis = 0; axis < std::ssize(names); ++axis)
      if (!is_among(input.channel_axes(), axis)) kept.push_back(names[axis]);
    kept.emplace_back("source");
    return name_axes(record, "/sources", kept);
  }
  for (const SampleArray& array : contents.arrays) {
    // So that the file reads as the input did: s for an axis of samples, c for one of channels.
    std::string marks(array.sample_shape.size(), 's');
    for (const Index axis : array.row_axes) marks.insert(axis, "c");
    record.add_attributes(array.path,
                          {{"orthant_axes", array.row_axes.empty() ? marks + "c" : marks}});
    if (!array.row_axes.empty()) name_axes(record, array.path, names);
  }
}

}  // namespace orthant::io
