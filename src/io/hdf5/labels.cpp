#include "io/hdf5/labels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "io/hdf5/axes.hpp"
#include "io/results/axes_file.hpp"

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
  // Readers would take these for results, even in a file that has none of that name.
  constexpr std::array reserved{"source", "abundances", "residual", "endmembers"};
  if (std::ranges::any_of(reserved, [&](const char* start) { return name.starts_with(start); }) ||
      exists(file, name) || H5Ocopy(dataset, ".", file, name.c_str(), options, H5P_DEFAULT) < 0)
    return {};
  Handle copy(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
  write_attributes(copy, plain_attributes(dataset));
  return copy;
}

/// One axis of a dataset of the output.
struct Dimension {
  std::string path;
  Index axis = 0;
};
using Dimensions = std::vector<Dimension>;

Dimensions channel_dimensions(const Contents& contents) {
  if (!contents.is_rebuilt)
    return {{"/mixing", 0}, {"/endmembers", 0}, {"/unmixing", 1}, {"/offset", 0}};
  Dimensions all;
  for (const SampleArray& array : contents.arrays) {
    if (array.row_axes.empty()) all.push_back({array.path, std::ssize(array.sample_shape)});
    for (std::size_t i = 0; i < array.row_axes.size(); ++i)
      if (array.row_shape[i] == array.width) all.push_back({array.path, array.row_axes[i]});
  }
  return all;
}

/// Where the first input's samples have this axis to themselves.
Dimensions sample_dimensions(const Contents& contents, Index axis) {
  Dimensions all;
  for (const SampleArray& array : contents.arrays) {
    if (contents.labelled == nullptr || array.first_sample > 0 ||
        array.sample_shape[axis] != contents.labelled->sample_shape()[axis])
      continue;
    Index place = axis;
    for (const Index row_axis : array.row_axes) place += row_axis <= place ? 1 : 0;
    all.push_back({array.path, place});
  }
  return all;
}

/// To those that are as long, and have none yet.
void attach_scale(hid_t scale, const Dimensions& dimensions) {
  for (const auto& [path, axis] : dimensions) {
    const Handle target(H5Dopen2(scale, path.c_str(), H5P_DEFAULT));
    if (target.valid() && axis < std::ssize(shape_of(target)) &&
        shape_of(scale) == Shape{shape_of(target)[axis]} && !axis_scale(target, axis).valid())
      H5DSattach_scale(target, scale, axis);
  }
}

/// Makes a coordinate under /axes a dimension scale.
/// @param most_listed The length beyond which an even one is only referred to.
void attach_coordinate(Hdf5Record& record, const std::string& path, const Dimensions& dimensions,
                       Index most_listed) {
  if (dimensions.empty() || !record.has(path) || !record.has(dimensions[0].path)) return;
  const auto open = [&](const std::string& name) {
    return Handle(H5Dopen2(record.file(), name.c_str(), H5P_DEFAULT));
  };
  const Json about = record.attributes(path);
  if (!open(path).valid()) {
    const Index length = shape_of(open(dimensions[0].path))[dimensions[0].axis];
    if (length > most_listed) {
      for (const auto& [target, axis] : dimensions)
        if (record.has(target)) record.add_attributes(target, {{even_axis_attribute(axis), path}});
      return;
    }
    const std::vector<double> positions = positions_of(*read_coordinate(record, path), length);
    check(H5Ldelete(record.file(), path.c_str(), H5P_DEFAULT), "write " + path);
    record.write(path, positions);
    record.add_attributes(path, about);
  }
  const Handle scale = open(path);
  H5DSset_scale(scale, attribute<std::string>(about, "long_name").value_or("").c_str());
  attach_scale(scale, dimensions);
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
    if (!is_among(channel_axes, axis)) {
      const Index earlier = std::ranges::lower_bound(channel_axes, axis) - channel_axes.begin();
      attach_scale(copy, sample_dimensions(contents, axis - earlier));
    } else if (contents.is_rebuilt && !contents.arrays.empty() &&
               !contents.arrays[0].row_axes.empty()) {
      attach_scale(copy, {{contents.arrays[0].path, axis}});
    } else {
      attach_scale(copy, channel_dimensions(contents));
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

void attach_coordinates(const Contents& contents, Hdf5Record& record) {
  attach_coordinate(record, channel_axis_path, channel_dimensions(contents), PTRDIFF_MAX);
  const Index axes =
      contents.labelled != nullptr ? std::ssize(contents.labelled->sample_shape()) : 0;
  for (Index axis = 0; axis < axes; ++axis)
    attach_coordinate(record, sample_axis_path(axis), sample_dimensions(contents, axis),
                      longest_listed_axis);
}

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
    for (const SampleArray& array : contents.arrays) {
      std::vector<std::string> own = kept;
      if (array.has_row_axis) own.emplace_back("source");
      name_axes(record, array.path, own);
    }
    return;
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
