#pragma once

#include <optional>
#include <orthant/array.hpp>
#include <string>
#include <string_view>

/// The names and units of axes, as people write them.
namespace orthant {

std::string lower_case(std::string_view text);

/// The usual spelling of a unit: "um" for "microns". Any other stays as it is.
std::string usual_unit(std::string_view unit);
bool is_known_unit(std::string_view unit);

struct Quantity {
  double value = 0;
  std::string unit;  ///< May be empty, or unknown.
};
/// "450", "450nm" or "0.45 um".
std::optional<Quantity> parse_quantity(std::string_view text);

/// The name and the unit in "Wavelength (nm)", "energy_ev" or "cm-1"; it has no positions yet.
Coordinate parse_heading(std::string_view heading);
/// Whether that is what spectra and recordings are measured along, and no channel's name.
bool is_axis(const Coordinate& heading);
bool is_time(const Coordinate& heading);

/// What one coordinate's positions are multiplied by to be in another's unit; none if they measure
/// different things. A missing unit is nm or um where the positions leave no doubt, and otherwise
/// the other's.
std::optional<double> unit_factor(const Coordinate& from, const Coordinate& to);

}  // namespace orthant
