#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/coordinates.hpp"

namespace orthant::io {

/// A table of numbers with whatever labels its rows and its columns.
struct Sheet {
  struct Labels {
    /// One for each, or none.
    std::vector<std::string> names;
    std::optional<Coordinate> positions;
  };

  std::string name;
  Table table;
  Labels rows;
  Labels columns;
  /// Whether the table's first column only repeats the rows' labels; names are NaN there.
  bool has_label_column = false;
  /// How it was read, in words.
  std::vector<std::string> notes;

  std::vector<double> column(Index number) const;
  void drop_column(Index number);
  void drop_label_column();
  void transpose();
};

/// A row per sample, and a column per channel.
std::shared_ptr<Array> sheet_array(Sheet sheet);
/// Null unless the array was made from one.
const Sheet* sheet_behind(const Array& array);
/// The array as it is read with a row per channel: a sheet loses its column of labels, which is no
/// sample. Any other stays as it is.
std::shared_ptr<Array> with_rows_as_channels(std::shared_ptr<Array> array);

}  // namespace orthant::io
