#pragma once

#include <Eigen/Core>
#include <orthant/table.hpp>
#include <string>

/// PNG pictures, as data: URLs. Their points come row by row, and NaN gets `missing_colour`.
namespace orthant::report {

/// @param shares From 0 to 1 along the ramp; others are clipped.
std::string ramp_picture(const Eigen::ArrayXf& shares, Index width, bool is_signed);

/// Each column in its source's colour, on black. Where they add to more than 1, they are blended.
std::string composite_picture(const Eigen::ArrayXXf& shares, Index width);

}  // namespace orthant::report
