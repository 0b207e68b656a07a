#pragma once

#include "io/container.hpp"
#include "io/hdf5/record.hpp"

namespace orthant::io {

/// Makes the coordinates under /axes dimension scales of the arrays and of the model's matrices.
void attach_coordinates(const Contents& contents, Hdf5Record& record);

/// Copies what labels an input's axes: their names, and from an HDF5 file its dimension scales and
/// the vectors beside it that are as long as an axis, such as wavelengths. Those keep their names,
/// unless they are taken. The input's own attributes go to /input.
void copy_labels(const Contents& contents, Hdf5Record& record);

}  // namespace orthant::io
