#pragma once

#include "kernels/block.hpp"

namespace orthant::kernels {

/// Nonlinearities between the two products. Panels have whole rows side by side, and y is zero
/// past `samples`. Sums have one entry per row, and are added to.
template <class T>
struct Pointwise {
  void (*add_row_sums)(Panel<T> y, Index samples, double* sums);
  void (*count_negative)(Panel<T> y, Index samples, double* counts);
  /// y = min(0, y).
  void (*keep_negative)(Panel<T> y, Index samples);
  /// g = tanh y, summing g^2.
  void (*tanh)(Panel<T> y, Panel<T> g, Index samples, double* squares);
};

const ForBothTypes<Pointwise>& dispatched_pointwise();

template <class T>
const Pointwise<T>& pointwise() {
  return std::get<Pointwise<T>>(dispatched_pointwise());
}

}  // namespace orthant::kernels
