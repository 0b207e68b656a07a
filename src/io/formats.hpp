#pragma once

#include <string>

#include "io/hdf5.hpp"

/// Input formats. Each one that is not HDF5 is presented as an HDF5 file in memory with the dataset
/// /x, so that one reader serves all.
namespace orthant::io {

/// Recognises the format by its content. Throws `InputError`.
Handle open_input_file(const std::string& path);

/// "HDF5, .npy, ..."
std::string format_names();

}  // namespace orthant::io
