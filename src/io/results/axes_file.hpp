#pragma once

#include <orthant/result.hpp>
#include <string>

#include "base/record.hpp"

/// The group /axes of an output: a vector for each coordinate, or a group for one that is even.
namespace orthant::io {

constexpr const char* channel_axis_path = "/axes/channel";
std::string sample_axis_path(Index axis);

void write_axes(Record& file, const Reading& reading);
/// Fills in the coordinates. Throws `InputError`.
void read_axes(const Record& file, Index channels, Reading& reading);

void write_coordinate(Record& file, const std::string& path, const Coordinate& coordinate);
std::optional<Coordinate> read_coordinate(const Record& file, const std::string& path);

}  // namespace orthant::io
