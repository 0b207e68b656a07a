#pragma once

#include "kernels/bins.hpp"
#include "kernels/block.hpp"

namespace orthant::kernels {

/// Nonlinearities between the two products. Panels have whole rows side by side, and y is zero
/// past `samples`. Sums have one entry per row, and are added to.
template <class T>
struct Pointwise {
  void (*add_row_sums)(Panel<T> y, Index samples, double* sums);
  /// Adds [y < 0] to `sums`, and min(0, y) to the entries after those.
  void (*count_negative)(Panel<T> y, Index samples, double* sums);
  /// Takes each negative value into its row's histogram, if there are bins, and into
  /// min(0, y) y', if `cross` is not null.
  void (*visit_negative)(Panel<T> y, Index samples, Bins bins, double* histograms, double* cross);
  /// y = min(0, y).
  void (*keep_negative)(Panel<T> y, Index samples);
  /// g = tanh y. Adds g^2 to `sums`, and log cosh y to the entries after those.
  void (*tanh)(Panel<T> y, Panel<T> g, Index samples, double* sums);
  /// As in `HingeSums` and `HistogramSums`.
  void (*hinges)(Panel<T> y, const Table& knots, const Table& slopes, Panel<T> g, Index samples);
  void (*histogram)(Panel<T> y, Index samples, Bins bins, double* counts);
  /// Per sample, the least distance of any output inside [0, ceiling].
  void (*margins_within)(Panel<T> y, const T* ceilings, Index samples, T* margins);
  /// Per sample, bias + factor |y|^2.
  void (*squared_lengths)(Panel<T> y, T bias, T factor, Index samples, T* lengths);
};

const ForBothTypes<Pointwise>& dispatched_pointwise();

template <class T>
const Pointwise<T>& pointwise() {
  return std::get<Pointwise<T>>(dispatched_pointwise());
}

}  // namespace orthant::kernels
