#include "io/hdf5/axes.hpp"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>

#include "base/units.hpp"
#include "io/hdf5/conventions.hpp"

namespace orthant::io {
namespace {

Handle open_object(hid_t location, const std::string& path) {
  return Handle(H5Oopen(location, path.c_str(), H5P_DEFAULT));
}

/// What its attributes say, or else its name.
Coordinate heading_of(hid_t object, const std::string& name) {
  Coordinate heading = parse_heading(name);
  if (const auto long_name = read_text(object, "long_name")) {
    const Coordinate own = parse_heading(*long_name);
    heading = {own.name, own.unit.empty() ? heading.unit : own.unit};
  }
  for (const char* attribute : {"Units", "unit", "units"})
    if (const auto unit = read_text(object, attribute)) heading.unit = usual_unit(*unit);
  return heading;
}

/// From a vector with a position for each entry, or with the edges between them.
std::optional<Coordinate> listed_coordinate(hid_t vector, Index length) {
  // Every rank reads it, so of a longer one a few values must show that it is even.
  constexpr Index most_read = 1 << 17;
  constexpr Index probes = 64;
  const Shape shape = shape_of(vector);
  if (length < 2 || (shape != Shape{length} && shape != Shape{length + 1})) return std::nullopt;
  const Index stride = shape[0] > most_read ? (shape[0] - 1) / (probes - 1) : 1;
  std::vector<double> values(stride > 1 ? probes : shape[0]);
  const Handle space(H5Dget_space(vector));
  const hsize_t start = 0;
  const hsize_t jump = stride;
  const hsize_t count = values.size();
  H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, &jump, &count, nullptr);
  if (H5Dread(vector, H5T_NATIVE_DOUBLE, make_space({std::ssize(values)}), space, H5P_DEFAULT,
              values.data()) < 0 ||
      !runs_one_way(values))
    return std::nullopt;
  Coordinate heading = heading_of(vector, std::filesystem::path(name_of(vector)).filename());
  const bool has_edges = shape[0] > length;
  if (stride > 1) {
    heading.step = (values.back() - values[0]) / static_cast<double>(stride * (probes - 1));
    heading.first = values[0] + (has_edges ? heading.step / 2 : 0);
    return is_even(values, stride) ? std::optional(heading) : std::nullopt;
  }
  for (Index i = 0; i < length && has_edges; ++i) values[i] = (values[i] + values[i + 1]) / 2;
  values.resize(length);
  return with_positions(std::move(heading), std::move(values));
}

std::optional<Coordinate> even_coordinate(Coordinate heading, std::optional<double> first,
                                          std::optional<double> step) {
  heading.first = first.value_or(0);
  heading.step = step.value_or(0);
  if (!std::isfinite(heading.first) || !std::isnormal(heading.step)) return std::nullopt;
  return heading;
}

std::optional<Coordinate> hyperspy_axis(hid_t dataset, Index axis, Index length) {
  const Handle group = open_object(dataset, beside(dataset, fmt::format("axis-{}", axis)));
  if (!group.valid()) return std::nullopt;
  // That is how it stores an unset name or unit.
  const auto text = [&](const char* attribute) {
    const std::string value = read_text(group, attribute).value_or("");
    return value == "_None_" || value == "<undefined>" ? "" : value;
  };
  const Coordinate heading{text("name"), usual_unit(text("units"))};
  if (const auto listed = listed_coordinate(open_object(group, "axis"), length))
    return Coordinate{heading.name, heading.unit, listed->values, listed->first, listed->step};
  if (heading.unit.empty() && read_number(group, "scale") == 1) return std::nullopt;
  return even_coordinate(heading, read_number(group, "offset"), read_number(group, "scale"));
}

/// One that the file ties to this axis.
std::optional<Coordinate> declared_coordinate(const Hdf5Array& array, Index axis) {
  const hid_t dataset = array.dataset();
  const ArrayInfo& info = array.info();
  const Index length = info.shape[axis];
  if (auto found = listed_coordinate(axis_scale(dataset, axis), length)) return found;
  if (const auto path = read_text(dataset, even_axis_attribute(axis))) {
    const Handle group = open_object(dataset, *path);
    return even_coordinate(heading_of(group, ""), read_number(group, "first"),
                           read_number(group, "step"));
  }
  if (auto found = hyperspy_axis(dataset, axis, length)) return found;
  // NeXus names the vectors in an attribute of the group or, formerly, of the dataset.
  for (const auto& names :
       {listed_names(open_object(dataset, beside(dataset, ".")), "axes"), info.axis_names})
    if (names.size() == info.shape.size() && !names[axis].empty())
      if (auto found =
              listed_coordinate(open_object(dataset, beside(dataset, names[axis])), length))
        return found;
  return std::nullopt;
}

/// Of the axes that are as long as a vector: the one of its name, or else the first for times and
/// the last for the rest.
std::optional<Index> axis_for(const ArrayInfo& info, const Coordinate& heading, Index length) {
  std::optional<Index> found;
  for (Index axis = 0; axis < std::ssize(info.shape); ++axis) {
    if (info.shape[axis] != length) continue;
    if (lower_case(info.axis_names[axis]) == lower_case(heading.name)) return axis;
    if (!found || is_time(heading) == info.is_reversed) found = axis;
  }
  return found;
}

void add_vector(const ArrayInfo& info, hid_t vector, const std::string& path, Coordinates& all) {
  const Coordinate heading = parse_heading(std::filesystem::path(path).filename().string());
  const Shape shape = shape_of(vector);
  const auto axis = shape.size() == 1 ? axis_for(info, heading, shape[0]) : std::nullopt;
  if (axis && !all[*axis] &&
      (is_axis(heading) || lower_case(info.axis_names[*axis]) == lower_case(heading.name)))
    all[*axis] = listed_coordinate(vector, shape[0]);
}

std::optional<Coordinate> sampling_of(hid_t dataset) {
  const auto at_rate = [](std::optional<double> rate, std::optional<double> start) {
    return rate > 0 ? even_coordinate({"time", "s"}, start, 1 / *rate) : std::nullopt;
  };
  if (const Handle start = open_object(dataset, beside(dataset, "starting_time")); start.valid()) {
    double first = 0;  // NWB
    if (element_count(shape_of(start)) == 1)
      H5Dread(start, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, &first);
    return at_rate(read_number(start, "rate"), first);
  }
  const Handle group = open_object(dataset, beside(dataset, "."));
  for (const hid_t holder : {dataset, hid_t{group}})
    for (const char* name : {"sample_rate_hz", "sampling_rate_hz", "sample_rate", "sampling_rate",
                             "sampling_frequency", "sfreq", "srate", "fs"})
      if (auto found = at_rate(read_number(holder, name), 0)) return found;
  return std::nullopt;
}

/// The one axis that a sample rate can speak of.
std::optional<Index> time_axis(const ArrayInfo& info) {
  for (Index axis = 0; axis < std::ssize(info.shape); ++axis)
    if (is_time({info.axis_names[axis]}) || info.axis_names[axis].starts_with("sample"))
      return axis;
  if (info.shape.size() > 2) return std::nullopt;
  return std::ranges::max_element(info.shape) - info.shape.begin();
}

}  // namespace

Coordinates find_coordinates(const Hdf5Array& array) {
  const ArrayInfo& info = array.info();
  const hid_t dataset = array.dataset();
  if (info.axis_names.empty()) return {};  // a field of a compound type
  Coordinates all;
  for (Index axis = 0; axis < std::ssize(info.shape); ++axis)
    all.push_back(declared_coordinate(array, axis));
  array.for_each_label(
      [&](hid_t vector, const std::string& path) { add_vector(info, vector, path, all); });
  const std::string neon = beside(dataset, "Metadata/Spectral_Data/Wavelength");
  if (const Handle vector = open_object(dataset, neon); vector.valid())
    add_vector(info, vector, neon, all);
  if (const auto axis = time_axis(info); axis && !all[*axis]) all[*axis] = sampling_of(dataset);
  return all;
}

std::string even_axis_attribute(Index axis) { return fmt::format("axis_{}", axis); }

}  // namespace orthant::io
