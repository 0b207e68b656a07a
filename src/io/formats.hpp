#pragma once

#include <memory>
#include <optional>
#include <orthant/input.hpp>
#include <string>

namespace orthant::io {

/// `FILE` or `FILE:/dataset`.
struct Location {
  std::string file;
  std::optional<std::string> dataset;

  static Location parse(const std::string& text);
};

/// Recognises the format by its content. Throws `InputError`.
std::shared_ptr<Array> open_array(const Location& location);

/// Opens it, unless it is an array already.
std::shared_ptr<Array> array_of(const Data& data);

/// A small array of one or two axes, as it is stored; a vector is one column.
/// @param usual The dataset to take from a file that has several, unless `location` names one.
Table read_matrix(const std::string& location, const std::string& usual);
Table table_of(const Array& array);

/// Throws `InputError` unless the path names a readable file that is not empty.
void require_file(const std::string& path);

}  // namespace orthant::io
