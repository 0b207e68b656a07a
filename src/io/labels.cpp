#include "io/labels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hdf5_hl.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <orthant/error.hpp>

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
  if (target.valid() && axis < std::ssize(shape_of(target)) &&
      shape_of(scale) == Shape{shape_of(target)[axis]})
    H5DSattach_scale(target, scale, axis);
}

void copy_own_attributes(const DatasetSource& input, hid_t file) {
  const Handle group(H5Gcreate2(file, "input", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  copy_plain_attributes(input.dataset(), check(group, "create /input"));
}

/// Over the other datasets in the input's group.
void for_each_neighbour(const DatasetSource& input, const std::function<void(hid_t)>& body) {
  const std::filesystem::path own = name_of(input.dataset());
  const Handle group(H5Gopen2(input.dataset(), own.parent_path().c_str(), H5P_DEFAULT));
  H5G_info_t info{};
  H5Gget_info(group, &info);
  for (hsize_t i = 0; i < std::min<hsize_t>(info.nlinks, 1000); ++i) {
    const Handle other(H5Oopen_by_idx(group, ".", H5_INDEX_NAME, H5_ITER_INC, i, H5P_DEFAULT));
    if (other.valid() && H5Iget_type(other) == H5I_DATASET && name_of(other) != own) body(other);
  }
}

void copy_neighbours(const DatasetSource& input, hid_t file) {
  const Shape shape = shape_of(input.dataset());
  for_each_neighbour(input, [&](hid_t other) {
    const Shape extents = shape_of(other);
    const bool is_vector =
        extents.size() == 1 && std::count(shape.begin(), shape.end(), extents[0]) > 0;
    const bool is_band_edges = extents == Shape{input.channels(), 2} && extents != shape;
    if (is_vector || is_band_edges) copy_dataset(other, file);
  });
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

  const std::vector<std::string> names = axis_names(input.dataset());
  for (const SampleArray& array : arrays) {
    const Handle dataset(H5Dopen2(file, array.path.c_str(), H5P_DEFAULT));
    // So that the file reads as the input did, without --channel-axis: s for samples, c for
    // channels.
    std::string marks(array.shape().size(), 's');
    for (const Index axis : array.row_axes) marks[axis] = 'c';
    if (array.row_axes.empty()) marks.back() = 'c';
    write_attribute(dataset, "orthant_axes", marks);
    if (has_same_axes && names.size() == marks.size() &&
        std::count(names.begin(), names.end(), "") == 0)
      write_attribute(dataset, "axes", fmt::format("{}", fmt::join(names, ",")));
  }
}

std::vector<std::string> channel_names(const DatasetSource& input) {
  std::vector<std::string> names;
  for_each_neighbour(input, [&](hid_t other) {
    if (names.empty() && shape_of(other) == Shape{input.channels()})
      names = read_text_dataset(other, ".");
  });
  return names;
}

void require_same_order(const std::vector<std::string>& wanted, const std::string& wanted_place,
                        const std::vector<std::string>& found, const std::string& found_place) {
  std::map<std::string_view, std::size_t> places;
  for (std::size_t j = 0; j < wanted.size(); ++j) places.emplace(wanted[j], j);
  for (std::size_t j = 0; j < found.size() && found.size() == wanted.size(); ++j)
    if (found[j] != wanted[j] && !found[j].empty() && places.contains(found[j]))
      throw InputError(fmt::format(
          "{}: has \"{}\" as channel {}, and {} as channel {}; put the channels in the same order",
          found_place, found[j], j, wanted_place, places[found[j]]));
}

}  // namespace orthant::io
