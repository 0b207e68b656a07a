#include "io/channel_axes.hpp"

#include <fmt/format.h>

#include <array>
#include <set>

#include "base/shape.hpp"
#include "base/units.hpp"

namespace orthant::io {
namespace {

bool names_channels(const std::string& given, Index axes) {
  const std::string name = lower_case(given);
  const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
  constexpr std::array always{"channel", "band", "electrode", "sensor"};
  // In a table of spectra, the spectral axis may as well be the samples.
  constexpr std::array in_cubes{"wavelength", "wavenumber", "energy"};
  return std::any_of(always.begin(), always.end(), has) ||
         (axes > 2 && std::any_of(in_cubes.begin(), in_cubes.end(), has));
}

}  // namespace

std::vector<Index> choose_channel_axes(const ArrayInfo& info, const ChannelAxes& given,
                                       bool is_whole) {
  const Shape& shape = info.shape;
  const std::string& place = info.name;
  const Index axes = std::ssize(shape);
  if (given) {
    std::set<Index> chosen;
    for (const Index axis : *given) {
      if (axis < -axes || axis >= axes)
        throw InputError(fmt::format("{}: `channel_axes` {} is outside its axes, 0 to {}", place,
                                     axis, axes - 1));
      chosen.insert((axis + axes) % axes);
    }
    if (std::ssize(chosen) == axes)
      throw InputError(place + ": `channel_axes` leaves no axis for the samples; name fewer");
    return {chosen.begin(), chosen.end()};
  }
  if (axes == 1) return {};
  if (!info.channel_axes.empty() && std::ssize(info.channel_axes) < axes)
    return choose_channel_axes(info, info.channel_axes, is_whole);
  const std::vector<std::string>& names = info.axis_names;
  for (Index axis = std::min(std::ssize(names), axes) - 1; axis >= 0; --axis)
    if (names_channels(names[axis], axes)) return {axis};

  const Index guess = info.is_reversed ? 0 : axes - 1;
  if (!is_whole) return {guess};
  const Index last = shape[guess];
  const bool too_few_samples = element_count(shape) / last < last;
  const auto shortest = std::min_element(
      shape.begin(), shape.end(), [](Index a, Index b) { return a > 1 && (b == 1 || a < b); });
  const bool is_stack =
      axes > 2 && last >= 64 && 4 * *shortest <= std::min(last, shape[guess == 0 ? 1 : axes - 2]);
  // Square pictures, and another number of them.
  const Index far = axes - 1 - guess;
  const bool is_square_stack =
      axes == 3 && last >= 48 && shape[1] == last && shape[far] != last && shape[far] > 1;
  if (!too_few_samples && !is_stack && !is_square_stack) return {guess};
  std::string choices;
  for (Index axis = 0; axis < axes; ++axis)
    if (axis != guess && shape[axis] > 1 &&
        (axis == far || axes > 3 || axis == shortest - shape.begin()))
      choices += fmt::format("`channel_axes` {} for {} channels, or ", axis, shape[axis]);
  throw InputError(fmt::format(
      "{}: the shape {} {}; give {}`channel_axes` {} for {}", place, shape_text(shape),
      too_few_samples ? "has fewer samples than channels" : "looks like a stack of images", choices,
      guess, last));
}

}  // namespace orthant::io
