#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/hdf5.hpp"

/// Finding the data in a file.
namespace orthant::io {

/// `FILE` or `FILE:/dataset`.
struct Location {
  std::string file;
  std::optional<std::string> dataset;

  static Location parse(const std::string& text);
};

struct Entry {
  std::string path;
  Shape shape;
  std::string type;  ///< "float32", "uint16", "text", ...
  bool is_numeric = false;
};

Entry describe_dataset(hid_t dataset, const std::string& path);
/// Every dataset that a link leads to, by path.
std::vector<Entry> list_datasets(hid_t file);

/// The named dataset's path, or the evident one's. Throws `InputError` with the candidates.
std::string choose_dataset(hid_t file, const Location& location);

/// The axes' names from the `axes` attribute, labels or dimension scales; empty where unknown.
std::vector<std::string> axis_names(hid_t dataset);
/// The first dimension scale of an axis, or an invalid handle.
Handle axis_scale(hid_t dataset, Index axis);

/// The axis that the user or the metadata names, or else the last. Throws `InputError` where the
/// shape makes that guess doubtful.
Index choose_channel_axis(const std::string& place, const Shape& shape,
                          const std::vector<std::string>& names, std::optional<Index> given);

}  // namespace orthant::io
