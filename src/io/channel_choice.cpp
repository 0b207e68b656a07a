#include "io/channel_choice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "base/coordinates.hpp"
#include "base/option_text.hpp"
#include "base/units.hpp"

namespace orthant::io {
namespace {

/// The ends of a range of positions; an open one is infinite.
using Interval = std::pair<Quantity, Quantity>;

/// Turns one item of the list into channels.
struct Chooser {
  const Reading& reading;
  Index channels;
  const std::string& place;
  const std::string& item;

  [[noreturn]] void refuse(const std::string& why) const {
    throw InputError(fmt::format("{}: `channels` {}: {}", place, item, why));
  }

  std::optional<Quantity> end_of(const std::string& text, double open) const {
    if (text.empty() || is_known_unit(text)) return Quantity{open, usual_unit(text)};
    std::optional<Quantity> end = parse_quantity(text);
    const auto& own = reading.channel_coordinate;
    if (end && !end->unit.empty() && !is_known_unit(end->unit) && !(own && own->unit == end->unit))
      return std::nullopt;
    return end;
  }

  /// Units and numbers may hold dashes too, so each dash is tried.
  std::optional<Interval> interval() const {
    if (const auto one = end_of(item, NAN); one && one->value >= 0) return Interval{*one, *one};
    for (std::size_t at = item.find('-'); at != std::string::npos; at = item.find('-', at + 1)) {
      auto from = end_of(item.substr(0, at), -HUGE_VAL);
      auto to = end_of(item.substr(at + 1), HUGE_VAL);
      if (!from || !to || (std::isinf(from->value) && std::isinf(to->value))) continue;
      if (from->unit.empty()) from->unit = to->unit;
      if (to->unit.empty()) to->unit = from->unit;
      return Interval{*from, *to};
    }
    return std::nullopt;
  }

  double position_of(const Quantity& end) const {
    const Coordinate& own = *reading.channel_coordinate;
    const auto factor = end.unit.empty() ? 1.0 : unit_factor({.unit = end.unit}, own);
    if (!factor)
      refuse(fmt::format("the channels have {}, to which {} does not convert; use their unit",
                         coordinate_text(own, channels), end.unit));
    return end.value * *factor;
  }

  std::vector<Index> within(const Interval& ends) const {
    if (!reading.channel_coordinate)
      refuse(fmt::format("the input gives its channels no positions; choose by number, 0 to {}",
                         channels - 1));
    const std::vector<double> positions = positions_of(*reading.channel_coordinate, channels);
    const std::vector<double> spacings = spacings_of(positions);
    const auto [least, most] =
        std::ranges::minmax({position_of(ends.first), position_of(ends.second)});
    // Positions may have been stored as float32.
    constexpr double rounding = 2e-7;
    std::vector<Index> found;
    for (Index j = 0; j < channels; ++j) {
      // One position stands for the channel that covers it.
      const double slack = least == most ? spacings[j] / 2 : rounding * std::abs(positions[j]);
      if (positions[j] + slack >= least && positions[j] - slack <= most) found.push_back(j);
    }
    if (found.empty())
      refuse(fmt::format("no channel lies there; choose within {}",
                         coordinate_text(*reading.channel_coordinate, channels)));
    return found;
  }

  std::optional<Range> named_range() const {
    const auto end = [&](const std::string& name, Index open) {
      return name.empty() ? std::vector{open} : entries_named(reading.channel_names, name);
    };
    Ranges readings;
    for (std::size_t at = item.find('-'); at != std::string::npos; at = item.find('-', at + 1))
      for (const Index first : end(item.substr(0, at), 0))
        for (const Index last : end(item.substr(at + 1), channels - 1))
          readings.push_back({first, last});
    if (readings.empty() || item == "-") return std::nullopt;
    if (readings.size() > 1) refuse("may mean several ranges; list the names, or give numbers");
    if (readings[0].last < readings[0].first)
      refuse("the input has these in the other order; swap the ends");
    return readings[0];
  }

  [[noreturn]] void refuse_name() const {
    const std::vector<std::string>& names = reading.channel_names;
    if (names.empty())
      refuse(fmt::format(
          "the input gives its channels no names; choose by number, 0 to {}{}", channels - 1,
          reading.channel_coordinate
              ? ", or within " + coordinate_text(*reading.channel_coordinate, channels)
              : ""));
    constexpr Index most_listed = 40;
    refuse(
        fmt::format("no channel has this name; choose among {}{}",
                    fmt::join(names.begin(), names.begin() + std::min(channels, most_listed), ", "),
                    channels > most_listed ? ", ..." : ""));
  }

  Ranges ranges(bool& uses_unit) const {
    if (const auto numbers = parse_ranges(item)) return *numbers;
    // Whole numbers are never positions, even in a range that falls.
    if (item.find_first_not_of("0123456789-") == std::string::npos)
      refuse("give numbers or rising ranges from 0, or add a unit");
    std::vector<Index> found = entries_named(reading.channel_names, item);
    if (const auto ends = found.empty() ? interval() : std::nullopt;
        ends && (reading.channel_coordinate || !named_range())) {
      found = within(*ends);
      uses_unit = uses_unit || !ends->first.unit.empty();
    }
    if (found.empty()) {
      if (const auto range = named_range()) return {*range};
      refuse_name();
    }
    Ranges all;
    for (const Index j : found) all.push_back({j, j});
    return all;
  }
};

}  // namespace

std::vector<std::uint8_t> chosen_channels(const std::string& list, const Reading& reading,
                                          Index channels, const std::string& place,
                                          std::vector<std::string>& notes) {
  Ranges ranges;
  bool uses_unit = false;
  std::istringstream stream(list + ",");
  for (std::string item; std::getline(stream >> std::ws, item, ',');) {
    item.erase(item.find_last_not_of(' ') + 1);
    std::ranges::copy(Chooser{reading, channels, place, item}.ranges(uses_unit),
                      std::back_inserter(ranges));
  }
  std::vector<std::uint8_t> flags = flags_of(ranges, channels, place, "channels");
  if (uses_unit && reading.channel_coordinate->unit.empty())
    notes.push_back(
        fmt::format("the channels' {} have no unit; by their size, `channels` {} is {} of them",
                    coordinate_text(*reading.channel_coordinate, channels), list,
                    std::ranges::count(flags, 1)));
  return flags;
}

std::vector<Index> entries_named(const std::vector<std::string>& names, const std::string& name) {
  std::vector<Index> exact;
  std::vector<Index> alike;
  const std::string lower = lower_case(name);
  for (Index j = 0; j < std::ssize(names) && !name.empty(); ++j)
    if (names[j].size() == name.size() && lower_case(names[j]) == lower)
      (names[j] == name ? exact : alike).push_back(j);
  return exact.empty() ? alike : exact;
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

std::string position_mismatch(const std::optional<Coordinate>& wanted,
                              const std::string& wanted_place,
                              const std::optional<Coordinate>& found,
                              const std::string& found_place, Index channels) {
  // Where the channels are moments, each recording has its own.
  if (!wanted || !found || is_time(*wanted) ||
      !(is_axis(*wanted) || is_axis(*found) || wanted->name.empty()))
    return {};
  const std::optional<double> factor = unit_factor(*found, *wanted);
  const std::vector<double> positions = positions_of(*wanted, channels);
  // Calibrations drift by less than the way to the next channel.
  constexpr double most_drift = 0.75;
  const double spacing = std::abs(positions.back() - positions.front()) /
                         static_cast<double>(std::max<Index>(channels - 1, 1));
  for (Index j = 0; j < channels && spacing > 0; ++j)
    if (!factor || std::abs(found->at(j) * *factor - positions[j]) > most_drift * spacing)
      return fmt::format("{}: has channel {} at {}, and {} at {}", found_place, j,
                         position_text(found->at(j), *found), wanted_place,
                         position_text(positions[j], *wanted));
  return {};
}

void require_same_channels(const Reading& wanted, const std::string& wanted_place,
                           const Reading& found, const std::string& found_place, Index channels) {
  require_same_order(wanted.channel_names, wanted_place, found.channel_names, found_place);
  const std::string mismatch = position_mismatch(wanted.channel_coordinate, wanted_place,
                                                 found.channel_coordinate, found_place, channels);
  if (!mismatch.empty())
    throw InputError(mismatch +
                     "; resample the data, or fit it with that result as `fixed_columns`");
}

}  // namespace orthant::io
