#include "base/units.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace orthant {
namespace {

/// Kinds do not convert into each other, as a Raman shift or an energy loss has no wavelength.
enum class UnitKind { length, wavenumber, energy, time, frequency };

struct Unit {
  const char* name;
  UnitKind kind;
  double size;
  /// In lower case, each between bars.
  std::string_view spellings;
};

constexpr std::array known_units{
    Unit{"angstrom", UnitKind::length, 0.1, "|angstrom|angstroms|Å|"},
    Unit{"nm", UnitKind::length, 1, "|nm|nanometer|nanometers|nanometre|nanometres|"},
    Unit{"um", UnitKind::length, 1e3,
         "|um|µm|μm|\xb5m|\\u00b5m|micron|microns|micrometer|micrometers|micrometre|micrometres|"},
    Unit{"mm", UnitKind::length, 1e6, "|mm|"},
    Unit{"cm", UnitKind::length, 1e7, "|cm|"},
    Unit{"m", UnitKind::length, 1e9, "|m|meter|meters|metre|metres|"},
    Unit{"cm-1", UnitKind::wavenumber, 1, "|cm-1|cm^-1|cm^{-1}|cm⁻¹|1/cm|per_cm|per cm|"},
    Unit{"eV", UnitKind::energy, 1, "|ev|"},
    Unit{"keV", UnitKind::energy, 1e3, "|kev|"},
    Unit{"ns", UnitKind::time, 1e-9, "|ns|"},
    Unit{"us", UnitKind::time, 1e-6, "|us|µs|μs|"},
    Unit{"ms", UnitKind::time, 1e-3, "|ms|msec|milliseconds|"},
    Unit{"s", UnitKind::time, 1, "|s|sec|second|seconds|"},
    Unit{"min", UnitKind::time, 60, "|min|minutes|"},
    Unit{"Hz", UnitKind::frequency, 1, "|hz|"},
    Unit{"kHz", UnitKind::frequency, 1e3, "|khz|"}};

/// @param words Each between bars.
bool is_one_of(std::string_view word, std::string_view words) {
  return word.find('|') == std::string_view::npos &&
         words.find("|" + lower_case(word) + "|") != std::string_view::npos;
}

const Unit* find_unit(std::string_view spelling) {
  for (const Unit& unit : known_units)
    if (is_one_of(spelling, unit.spellings)) return &unit;
  return nullptr;
}

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(" _") + 1);
}

std::string_view last_word(std::string_view name) {
  return name.substr(name.find_last_of(" _") + 1);
}

bool is_wavelength(const Coordinate& heading) {
  return is_one_of(last_word(heading.name), "|wavelength|wavelengths|lambda|λ|wl|wvl|");
}

/// Optical spectra lie between 0.1 and 30 um, so their numbers in the two units do not overlap.
const Unit* guess_length(const Coordinate& coordinate) {
  constexpr double shortest_nm = 100;
  constexpr double longest_nm = 30'000;
  const auto [least, most] = coordinate.values.empty()
                                 ? std::ranges::minmax({coordinate.first, coordinate.at(1)})
                                 : std::ranges::minmax(coordinate.values);
  for (const Unit* unit : {find_unit("nm"), find_unit("um")})
    if (least * unit->size >= shortest_nm && most * unit->size <= longest_nm) return unit;
  return nullptr;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string usual_unit(std::string_view unit) {
  const Unit* const known = find_unit(without_blanks(unit));
  return known != nullptr ? known->name : std::string(without_blanks(unit));
}

bool is_known_unit(std::string_view unit) { return find_unit(unit) != nullptr; }

std::optional<Quantity> parse_quantity(std::string_view text) {
  text = without_blanks(text);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || !std::isfinite(value)) return std::nullopt;
  return Quantity{value, usual_unit(text.substr(end - text.data()))};
}

Coordinate parse_heading(std::string_view heading) {
  heading = without_blanks(heading);
  const auto split = [&](std::size_t name_end, std::string_view unit) {
    return Coordinate{std::string(without_blanks(heading.substr(0, name_end))), usual_unit(unit)};
  };
  if (const std::size_t open = heading.find_last_of("([");
      open != std::string_view::npos && (heading.ends_with(')') || heading.ends_with(']')))
    return split(open, heading.substr(open + 1, heading.size() - open - 2));
  // One letter alone is more likely a name.
  if (heading.size() > 1 && is_known_unit(heading)) return split(0, heading);
  for (std::size_t at = 0; at < heading.size(); ++at)
    if (std::string_view(" _/").find(heading[at]) != std::string_view::npos &&
        is_known_unit(without_blanks(heading.substr(at + 1))))
      return split(at, heading.substr(at + 1));
  return split(heading.size(),
               is_one_of(last_word(heading), "|wavenumber|wavenumbers|") ? "cm-1" : "");
}

bool is_time(const Coordinate& heading) {
  const Unit* const unit = find_unit(heading.unit);
  return unit != nullptr ? unit->kind == UnitKind::time
                         : is_one_of(last_word(heading.name), "|time|times|timestamp|timestamps|");
}

bool is_axis(const Coordinate& heading) {
  const std::string_view word = last_word(heading.name);
  return is_wavelength(heading) ||
         is_one_of(word,
                   "|wavenumber|wavenumbers|energy|energies|shift|frequency|frequencies|m/z|time|"
                   "times|timestamp|timestamps|") ||
         (is_known_unit(heading.unit) &&
          (word.empty() || is_one_of(word, "|emission|excitation|loss|band|bands|freq|t|x|")));
}

std::optional<double> unit_factor(const Coordinate& from, const Coordinate& to) {
  const Unit* own = find_unit(from.unit);
  const Unit* other = find_unit(to.unit);
  if (!from.unit.empty() && !to.unit.empty()) {
    if (own == nullptr || other == nullptr)
      return from.unit == to.unit ? std::optional(1.0) : std::nullopt;
    return own->kind == other->kind ? std::optional(own->size / other->size) : std::nullopt;
  }
  const Unit* const given = own != nullptr ? own : other;
  if (!(from.unit + to.unit).empty() && (given == nullptr || given->kind != UnitKind::length))
    return is_wavelength(from.unit.empty() ? from : to) ? std::nullopt : std::optional(1.0);
  if (own == nullptr) own = guess_length(from);
  if (other == nullptr) other = guess_length(to);
  return own != nullptr && other != nullptr ? own->size / other->size : 1.0;
}

}  // namespace orthant
