#pragma once

#include "kernels/block.hpp"

namespace orthant::kernels {

/// Vectorised moves between the two layouts, and between types.
template <class T>
struct Layout {
  bool (*all_finite)(const T* values, Index count);
  /// to[j * to_stride + i] = from[i * from_stride + j], for a rows x columns matrix `from`.
  void (*transpose)(const T* from, Index from_stride, Index rows, Index columns, T* to,
                    Index to_stride);
  /// to = (from - shift) * scale, row by row, for one tile; zero past `samples`.
  void (*widen_tile)(Panel<T> from, const double* shift, const double* scale, Index samples,
                     Panel<double> to);
  /// Copies whole tiles, rounding to T.
  void (*narrow)(Panel<double> from, Index samples, Panel<T> to);
};

const ForBothTypes<Layout>& dispatched_layout();

template <class T>
const Layout<T>& layout() {
  return std::get<Layout<T>>(dispatched_layout());
}

}  // namespace orthant::kernels
