#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/hdf5.hpp"

/// Input formats. Each one that is not HDF5 is presented as an HDF5 file in memory with the dataset
/// /x, so that one reader serves all. Everything here throws `InputError`.
namespace orthant::io {

/// Recognises the format by its content.
Handle open_input_file(const std::string& path);

/// An array that is decoded whole, in every rank's memory.
struct SmallArray {
  Shape shape;
  Precision precision = Precision::float32;
  std::vector<std::byte> bytes;
  /// For the `axes` attribute, where the format tells.
  std::string axes;
  std::vector<std::string> channel_names;

  /// Throws beyond the limit for such arrays.
  SmallArray(const std::string& place, Shape extents, Precision value_precision);
  template <class T>
  T* values() {
    return reinterpret_cast<T*>(bytes.data());
  }
};
Handle file_in_memory(const std::string& name);
Handle file_in_memory(const std::string& name, const SmallArray& array);

/// What a .npy file's first bytes say.
struct NpyHeader {
  char kind = 0;  ///< f, i, u or b
  int value_bytes = 0;
  bool is_big_endian = false;
  bool is_fortran_order = false;
  Shape shape;
  Index data_offset = 0;
};
NpyHeader parse_npy_header(std::string_view bytes, const std::string& place);
Handle open_npy(const std::string& path);

/// A row per sample and a column per channel.
SmallArray parse_text(std::string_view text, const std::string& place);
Handle open_text(const std::string& path);
Handle open_sound(const std::string& path);
Handle open_tiff(const std::string& path);

/// The first bytes of a file, or all of them.
std::string read_bytes(const std::string& path, Index most);

}  // namespace orthant::io
