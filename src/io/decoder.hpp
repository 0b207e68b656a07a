#pragma once

#include "io/hdf5.hpp"

namespace orthant::io {

/// How a stored numeric type is read: HDF5 delivers `memory_type`, and `convert` widens that to
/// `precision`, exactly for all but 64-bit integers. HDF5's own conversions are far slower.
struct Decoder {
  Handle memory_type;
  Index value_bytes = 0;
  Precision precision;
  /// Null when the values arrive in `precision` already.
  void (*convert)(const void* from, Index count, void* to) = nullptr;

  explicit Decoder(hid_t stored_type, Precision least = Precision::float32);
};

}  // namespace orthant::io
