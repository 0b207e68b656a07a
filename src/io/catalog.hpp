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

/// Opens the named dataset, or the evident one, and checks that its values can be had. A path that
/// goes on past a compound dataset names a field. Throws `InputError`, with the candidates.
/// @param place Gets FILE:/dataset.
Handle open_dataset(hid_t file, const Location& location, std::string& place);

/// The axes' names from the `axes` attribute, labels or dimension scales; empty where unknown.
std::vector<std::string> axis_names(hid_t dataset);
/// The first dimension scale of an axis, or an invalid handle.
Handle axis_scale(hid_t dataset, Index axis);

/// The axes, ascending, that the user or the metadata names, or else the last. Throws `InputError`
/// where the shape makes that guess doubtful.
std::vector<Index> choose_channel_axes(hid_t dataset, const std::string& place,
                                       const std::optional<std::vector<Index>>& given);

}  // namespace orthant::io
