#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <orthant/options.hpp>
#include <orthant/table.hpp>
#include <type_traits>
#include <utility>

#include "base/shape.hpp"
#include "base/statistics.hpp"

namespace orthant::kernels {

/// Samples are stored in tiles: 64 values of row 0, 64 of row 1, and so on. Vector lanes then run
/// along samples, so every number of rows fills them.
constexpr Index tile_samples = 64;

constexpr Index whole_tiles(Index samples) {
  return ceil_div(samples, tile_samples) * tile_samples;
}

constexpr Index bytes_per_value(Precision precision) {
  return precision == Precision::float32 ? sizeof(float) : sizeof(double);
}

template <class T>
constexpr Precision precision_of =
    std::is_same_v<T, float> ? Precision::float32 : Precision::float64;

template <template <class> class Functions>
using ForBothTypes = std::pair<Functions<float>, Functions<double>>;

/// Calls `body` with a zero of the type that `precision` names.
template <class Body>
decltype(auto) with_type(Precision precision, const Body& body) {
  if (precision == Precision::float32) return body(0.0F);
  return body(0.0);
}

/// A rows x samples matrix whose rows are contiguous and aligned within each tile.
template <class T>
struct Panel {
  T* data = nullptr;
  Index rows = 0;
  Index row_stride = 0;
  Index tile_stride = 0;

  T* at(Index row, Index sample) const {
    return data + sample / tile_samples * tile_stride + row * row_stride + sample % tile_samples;
  }
  /// @param sample A multiple of `tile_samples`.
  Panel from(Index sample) const { return {at(0, sample), rows, row_stride, tile_stride}; }
  Panel middle_rows(Index first, Index count) const {
    return {at(first, 0), count, row_stride, tile_stride};
  }
};

/// A view of consecutive tiles. Values past `samples` in the last tile are finite, and ignored.
struct Block {
  void* data = nullptr;
  Precision precision = Precision::float32;
  Index rows = 0;
  Index samples = 0;

  Index bytes() const { return rows * whole_tiles(samples) * bytes_per_value(precision); }
  template <class T>
  Panel<T> panel() const {
    return {static_cast<T*>(data), rows, tile_samples, rows * tile_samples};
  }
};

/// A view of values as files and callers hold them: sample by sample.
struct Rows {
  const void* data = nullptr;
  Precision precision = Precision::float32;
  Index channels = 0;
  Index samples = 0;

  Index sample_bytes() const { return channels * bytes_per_value(precision); }
  Rows slice(Index first, Index count) const {
    return {static_cast<const std::byte*>(data) + first * sample_bytes(), precision, channels,
            count};
  }
  double at(Index sample, Index channel) const {
    return with_type(precision, [&]<class T>(T) -> double {
      return static_cast<const T*>(data)[sample * channels + channel];
    });
  }
};

/// Copies each sample to every `stride`-th place, converting its values.
template <class T>
void copy_rows(const Rows& rows, T* to, Index stride) {
  with_type(rows.precision, [&]<class From>(From) {
    const auto* from = static_cast<const From*>(rows.data);
    for (Index t = 0; t < rows.samples; ++t)
      std::copy_n(from + t * rows.channels, rows.channels, to + t * stride);
  });
}

/// @param first The place of the rows' first value in the whole sequence.
inline Checksum checksum_of(const Rows& rows, Index first = 0) {
  return with_type(rows.precision, [&]<class T>(T) {
    return Checksum(static_cast<const T*>(rows.data), rows.samples * rows.channels, first);
  });
}

/// Uninitialised memory, aligned for any vector; on huge pages when it is large.
class Buffer {
 public:
  /// At least `bytes` of room. Growing discards the contents.
  std::byte* reserve(Index bytes);
  template <class T>
  T* reserve_for(Index count) {
    return reinterpret_cast<T*>(reserve(count * static_cast<Index>(sizeof(T))));
  }
  Block reserve_block(Precision precision, Index rows, Index samples) {
    return {reserve(rows * whole_tiles(samples) * bytes_per_value(precision)), precision, rows,
            samples};
  }
  /// Whole rows side by side, padded so that they do not share cache sets.
  template <class T>
  Panel<T> reserve_panel(Index rows, Index samples) {
    const Index stride = whole_tiles(samples) + 64 / static_cast<Index>(sizeof(T));
    return {reserve_for<T>(rows * stride), rows, stride, tile_samples};
  }
  std::byte* data() const { return memory_.get(); }

 private:
  struct Free {
    void operator()(std::byte* memory) const;
  };
  std::unique_ptr<std::byte, Free> memory_;
  Index capacity_ = 0;
};

}  // namespace orthant::kernels
