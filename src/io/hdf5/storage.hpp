#pragma once

#include <set>
#include <string>

#include "io/hdf5/library.hpp"

/// Where a dataset's values really lie.
namespace orthant::io {

/// Throws `InputError` unless its values can be had. HDF5 itself reads a virtual dataset's missing
/// source as zeros, and reports a missing filter obscurely.
void require_readable(hid_t dataset, const std::string& place);

/// Adds every file that a dataset draws on, at any depth: through links, virtual sources and
/// external storage.
void add_files_behind(hid_t location, const std::string& path, std::set<std::string>& files);

}  // namespace orthant::io
