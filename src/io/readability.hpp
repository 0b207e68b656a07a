#pragma once

#include <string>

#include "io/hdf5.hpp"

namespace orthant::io {

/// Throws `InputError` unless the dataset is numeric and its values can be had. HDF5 itself reads
/// a virtual dataset's missing source as zeros, and reports a missing filter obscurely.
void require_readable(hid_t dataset, const std::string& place);

void require_filters(hid_t dataset, const std::string& place);

}  // namespace orthant::io
