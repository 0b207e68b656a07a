#include "kernels/layout.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/layout.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace orthant::kernels::HWY_NAMESPACE {

template <class T>
bool all_finite(const T* values, Index count) {
  // x * 0 is zero, or NaN for a NaN or an infinity.
  Pack<T> even = 0;
  Pack<T> odd = 0;
  Index i = 0;
  for (; i + 2 * lanes<T> <= count; i += 2 * lanes<T>) {
    even = fma(load(values + i), 0, even);
    odd = fma(load(values + i + lanes<T>), 0, odd);
  }
  double sum = total(even + odd);
  for (; i < count; ++i) sum += values[i] * 0;
  return std::isfinite(sum);
}

#if HWY_TARGET != HWY_SCALAR
HWY_INLINE void transpose_square(const float* from, Index from_stride, float* to, Index to_stride) {
  const hn::Full128<float> tag;
  const auto row0 = hn::LoadU(tag, from);
  const auto row1 = hn::LoadU(tag, from + from_stride);
  const auto row2 = hn::LoadU(tag, from + 2 * from_stride);
  const auto row3 = hn::LoadU(tag, from + 3 * from_stride);
  const auto left02 = hn::InterleaveLower(tag, row0, row2);
  const auto left13 = hn::InterleaveLower(tag, row1, row3);
  const auto right02 = hn::InterleaveUpper(tag, row0, row2);
  const auto right13 = hn::InterleaveUpper(tag, row1, row3);
  hn::StoreU(hn::InterleaveLower(tag, left02, left13), tag, to);
  hn::StoreU(hn::InterleaveUpper(tag, left02, left13), tag, to + to_stride);
  hn::StoreU(hn::InterleaveLower(tag, right02, right13), tag, to + 2 * to_stride);
  hn::StoreU(hn::InterleaveUpper(tag, right02, right13), tag, to + 3 * to_stride);
}

HWY_INLINE void transpose_square(const double* from, Index from_stride, double* to,
                                 Index to_stride) {
  const hn::Full128<double> tag;
  const auto row0 = hn::LoadU(tag, from);
  const auto row1 = hn::LoadU(tag, from + from_stride);
  hn::StoreU(hn::InterleaveLower(tag, row0, row1), tag, to);
  hn::StoreU(hn::InterleaveUpper(tag, row0, row1), tag, to + to_stride);
}
#endif

template <class T>
void transpose(const T* from, Index from_stride, Index rows, Index columns, T* to,
               Index to_stride) {
#if HWY_TARGET != HWY_SCALAR
  if (constexpr Index side = 16 / sizeof(T); rows >= side && columns >= side) {
    // The last square of a ragged edge overlaps the one before it.
    for (Index next_row = 0; next_row < rows; next_row += side) {
      for (Index next_column = 0; next_column < columns; next_column += side) {
        const Index i = std::min(next_row, rows - side);
        const Index j = std::min(next_column, columns - side);
        transpose_square(from + i * from_stride + j, from_stride, to + j * to_stride + i,
                         to_stride);
      }
    }
    return;
  }
#endif
  for (Index i = 0; i < rows; ++i)
    for (Index j = 0; j < columns; ++j) to[j * to_stride + i] = from[i * from_stride + j];
}

template <class T>
void widen_tile(Panel<T> from, const double* shift, const double* scale, Index samples,
                Panel<double> to) {
  for (Index i = 0; i < from.rows; ++i) {
    const T* __restrict in = from.at(i, 0);
    double* __restrict out = to.at(i, 0);
    const double row_shift = shift[i];
    const double row_scale = scale[i];
    for (Index t = 0; t < samples; ++t) out[t] = (in[t] - row_shift) * row_scale;
    std::fill(out + samples, out + tile_samples, 0.0);
  }
}

template <class T>
void narrow(Panel<double> from, Index samples, Panel<T> to) {
  for (Index first = 0; first < samples; first += tile_samples) {
    for (Index i = 0; i < from.rows; ++i) {
      const double* __restrict in = from.from(first).at(i, 0);
      T* __restrict out = to.from(first).at(i, 0);
      for (Index t = 0; t < tile_samples; ++t) out[t] = static_cast<T>(in[t]);
    }
  }
}

template <class T>
constexpr Layout<T> moves{all_finite<T>, transpose<T>, widen_tile<T>, narrow<T>};

const ForBothTypes<Layout>& all_moves() {
  static constexpr ForBothTypes<Layout> both{moves<float>, moves<double>};
  return both;
}

}  // namespace orthant::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace orthant::kernels {

HWY_EXPORT(all_moves);

const ForBothTypes<Layout>& dispatched_layout() { return HWY_DYNAMIC_DISPATCH(all_moves)(); }

}  // namespace orthant::kernels
#endif
