#include "io/results/axes_file.hpp"

#include <fmt/format.h>

#include "base/coordinates.hpp"
#include "io/container.hpp"

namespace orthant::io {
namespace {

constexpr const char* axes_group = "/axes";
constexpr const char* axis_count = "sample_axes";
constexpr Index most_hdf5_axes = 32;

}  // namespace

std::string sample_axis_path(Index axis) { return fmt::format("{}/sample_{}", axes_group, axis); }

void write_coordinate(Record& file, const std::string& path, const Coordinate& coordinate) {
  if (coordinate.values.empty()) {
    file.add_attributes(path, {{"first", coordinate.first}, {"step", coordinate.step}});
  } else {
    file.write(path, coordinate.values);
  }
  file.add_attributes(path, {{"long_name", coordinate.name}, {"units", coordinate.unit}});
}

std::optional<Coordinate> read_coordinate(const Record& file, const std::string& path) {
  if (!file.has(path)) return std::nullopt;
  const Json about = file.attributes(path);
  const auto step = attribute<double>(about, "step");
  Coordinate coordinate{attribute<std::string>(about, "long_name").value_or(""),
                        attribute<std::string>(about, "units").value_or(""),
                        {},
                        attribute<double>(about, "first").value_or(0),
                        step.value_or(1)};
  if (step) return coordinate;
  return with_positions(coordinate, file.read_finite(path, file.read(path).rows, 1).values);
}

void write_axes(Record& file, const Reading& reading) {
  const Coordinates& all = reading.sample_coordinates;
  if (reading.inputs.empty() && !reading.channel_coordinate && all.empty()) return;
  file.add_attributes(axes_group, {{axis_count, all.size()}});
  if (reading.channel_coordinate)
    write_coordinate(file, channel_axis_path, *reading.channel_coordinate);
  for (Index axis = 0; axis < std::ssize(all); ++axis)
    if (all[axis]) write_coordinate(file, sample_axis_path(axis), *all[axis]);
}

void read_axes(const Record& file, Index channels, Reading& reading) {
  const auto count = attribute<Index>(file.attributes(axes_group), axis_count);
  if (!count) {
    // Version 0.1.0 only copied the input's labels.
    reading.channel_coordinate = open_dataset({file.name(), "/mixing"})->axis_coordinates().at(0);
    return;
  }
  reading.channel_coordinate = read_coordinate(file, channel_axis_path);
  if (reading.channel_coordinate && !reading.channel_coordinate->values.empty())
    file.read_finite(channel_axis_path, channels, 1);
  for (Index axis = 0; axis < std::min(*count, most_hdf5_axes); ++axis)
    reading.sample_coordinates.push_back(read_coordinate(file, sample_axis_path(axis)));
}

}  // namespace orthant::io
