#pragma once

#include <optional>
#include <orthant/array.hpp>
#include <span>
#include <string>
#include <vector>

/// Arithmetic on the positions along an axis.
namespace orthant {

/// One for each axis, or none at all.
using Coordinates = std::vector<std::optional<Coordinate>>;

/// Beyond this length, an even axis is kept as a start and a step. Spectra and pictures are
/// shorter.
constexpr Index longest_listed_axis = 16'384;

/// Whether finite values rise or fall, but for a few steps, as where two detectors overlap.
bool runs_one_way(std::span<const double> values);
/// Whether they do so at every step, and nearly always by about as much.
bool runs_evenly(std::span<const double> values);
/// Whether each lies on the line between the ends, but for the rounding of printed numbers.
/// @param stride How many entries of the axis lie from one value to the next.
bool is_even(std::span<const double> values, Index stride = 1);

Coordinate with_positions(Coordinate heading, std::vector<double> values);
std::vector<double> positions_of(const Coordinate& coordinate, Index count);
/// How far each position lies from the nearest other; zero if there is none.
std::vector<double> spacings_of(const std::vector<double>& positions);

/// "450 nm"
std::string position_text(double position, const Coordinate& coordinate);
/// "wavelength 450 to 900 nm", or "time from 0 in steps of 0.004 s" without a count.
std::string coordinate_text(const Coordinate& coordinate, std::optional<Index> count = {});

}  // namespace orthant
