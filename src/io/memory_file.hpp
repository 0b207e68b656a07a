#pragma once

#include <string>
#include <vector>

#include "io/hdf5.hpp"

/// HDF5 files that exist only in this process. Throws `InputError`.
namespace orthant::io {

/// An array that is decoded whole, in every rank's memory.
struct SmallArray {
  Shape shape;
  Precision precision = Precision::float32;
  std::vector<std::byte> bytes;
  /// For the `axes` attribute, where the format tells.
  std::string axes;
  std::vector<std::string> channel_names;
  /// A channel that only counts the samples, as a time column does.
  std::optional<Index> index_channel;

  /// Throws beyond the limit for such arrays.
  SmallArray(const std::string& place, Shape extents, Precision value_precision);
  template <class T>
  T* values() {
    return reinterpret_cast<T*>(bytes.data());
  }
};
Handle file_in_memory(const std::string& name, Index expected_bytes = 0);
Handle file_in_memory(const std::string& name, const SmallArray& array);

}  // namespace orthant::io
