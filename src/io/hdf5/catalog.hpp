#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/record.hpp"
#include "io/formats.hpp"
#include "io/hdf5/library.hpp"

/// Finding the data in a file.
namespace orthant::io {

Entry describe_dataset(hid_t dataset, const std::string& path);
/// Every dataset that a link leads to, by path.
std::vector<Entry> list_datasets(hid_t file);

/// The dataset that a location names, or the evident one. A path that goes on past a compound
/// dataset names a field. Throws `InputError`, with the candidates.
struct Found {
  std::string path;
  /// Empty unless the dataset is compound.
  std::string field;
};
Found find_dataset(hid_t file, const Location& location);

/// From a list of texts, or from one text with commas or colons.
std::vector<std::string> listed_names(hid_t object, const std::string& attribute);
/// The axes' names from the `axes` attribute, labels or dimension scales; empty where unknown.
std::vector<std::string> axis_names(hid_t dataset);
/// The first dimension scale of an axis, or an invalid handle.
Handle axis_scale(hid_t dataset, Index axis);

}  // namespace orthant::io
