#pragma once

#include "base/coordinates.hpp"
#include "io/hdf5/dataset.hpp"

namespace orthant::io {

/// The positions along a dataset's axes, from the first of these that has any: a dimension scale,
/// the layout of its format, a vector beside it, or a sample rate.
Coordinates find_coordinates(const Hdf5Array& array);

/// The attribute in which an output names the group that describes an even axis without a scale.
std::string even_axis_attribute(Index axis);

}  // namespace orthant::io
