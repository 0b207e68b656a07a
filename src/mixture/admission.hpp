#pragma once

#include "base/matrix.hpp"

/// The measures by which a candidate is admitted.
namespace orthant::mixture {

/// The length of the negative entries, as a share of that of all.
double negative_part(const Matrix& values);
/// The largest of the columns', each with the sign that makes it least.
double negative_part_of_columns(const Matrix& mixing);

/// The mean over pairs of columns, in nats, less what chance gives to so many samples.
/// @param outputs samples x k
double mutual_information(const Matrix& outputs);

/// For each column, the angle in degrees to its match among `others`, whatever their signs.
Vector angles_to(const Matrix& columns, const Matrix& others);

}  // namespace orthant::mixture
