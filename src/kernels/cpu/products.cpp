#include "kernels/cpu/products.hpp"

#include <array>
#include <utility>

#include "kernels/kernel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/products.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace orthant::kernels::HWY_NAMESPACE {

// Register blocks: 24 accumulators of 32 registers, or 12 of 16.
constexpr bool many_registers = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64;
constexpr int project_rows = 6;
constexpr int project_vectors = many_registers ? 4 : 2;
constexpr int cross_a_rows = many_registers ? 6 : 3;
constexpr int cross_b_rows = 4;

/// The size of the next of the fewest, and most even, pieces that `left` splits into.
constexpr Index even_piece(Index left, Index most) { return ceil_div(left, ceil_div(left, most)); }

/// `Count` rows of one tile.
template <int Count, class T>
HWY_INLINE void project_tile(const T* matrix, const T* bias, Panel<T> in, Panel<T> out,
                             Lookahead& ahead) {
  for (Index first = 0; first < tile_samples; first += project_vectors * lanes<T>) {
    std::array<std::array<Pack<T>, project_vectors>, Count> y;
#pragma GCC unroll 8
    for (int i = 0; i < Count; ++i) {
#pragma GCC unroll 8
      for (int v = 0; v < project_vectors; ++v) y[i][v] = broadcast(bias[i]);
    }
    const T* row = in.data + first;
    Index j = 0;
    do {
      ahead.fetch();
      std::array<Pack<T>, project_vectors> z;
#pragma GCC unroll 8
      for (int v = 0; v < project_vectors; ++v) z[v] = load(row + v * lanes<T>);
#pragma GCC unroll 8
      for (int i = 0; i < Count; ++i) {
        const Pack<T> weight = broadcast(matrix[i * in.rows + j]);
#pragma GCC unroll 8
        for (int v = 0; v < project_vectors; ++v) y[i][v] = fma(weight, z[v], y[i][v]);
      }
      row += in.row_stride;
    } while (++j < in.rows);
#pragma GCC unroll 8
    for (int i = 0; i < Count; ++i) {
#pragma GCC unroll 8
      for (int v = 0; v < project_vectors; ++v)
        store(y[i][v], out.data + i * out.row_stride + first + v * lanes<T>);
    }
  }
}

template <int Count, class T>
HWY_NOINLINE void project_strip(const T* matrix, const T* bias, Panel<T> in, Panel<T> out,
                                Index samples, Lookahead& shared_ahead) {
  Lookahead ahead = shared_ahead;  // a local copy stays in registers
  for (; samples > 0; samples -= tile_samples) {
    project_tile<Count>(matrix, bias, in, out, ahead);
    in.data += in.tile_stride;
    out.data += out.tile_stride;
  }
  shared_ahead = ahead;
}

template <class T, int... Count>
constexpr auto project_strips(std::integer_sequence<int, Count...> /*counts*/) {
  return std::array{&project_strip<Count + 1, T>...};
}

template <class T>
void project_panel(const Weights<T>& weights, Panel<T> in, Panel<T> out, Index samples,
                   Lookahead& ahead) {
  static constexpr auto strips = project_strips<T>(std::make_integer_sequence<int, project_rows>());
  // Every strip reads the same samples, so take as many as stay in the first-level cache.
  const Index batch = whole_tiles(ceil_div(16384 / sizeof(T), in.rows));
  for (Index first = 0; first < samples; first += batch) {
    for (Index i = 0, rows = 0; i < out.rows; i += rows) {
      rows = even_piece(out.rows - i, project_rows);
      strips[rows - 1](&weights.matrix[i * in.rows], &weights.bias[i], in.from(first),
                       out.from(first).middle_rows(i, rows), std::min(batch, samples - first),
                       ahead);
    }
  }
  if (const Index padding = whole_tiles(samples) - samples; padding > 0)
    for (Index i = 0; i < out.rows; ++i) std::fill_n(out.at(i, samples), padding, T{0});
}

#if HWY_TARGET != HWY_SCALAR
/// Adds up the 128-bit parts of a vector, and stores that one part.
template <class D>
HWY_INLINE void store_folded(D tag, hn::Vec<D> vector, hn::TFromD<D>* to) {
  if constexpr (hn::MaxLanes(D()) * sizeof(hn::TFromD<D>) <= 16) {
    hn::StoreU(vector, tag, to);
  } else {
    const hn::Half<D> half;
    store_folded(half, hn::Add(hn::LowerHalf(half, vector), hn::UpperHalf(half, vector)), to);
  }
}

template <class D>
HWY_INLINE hn::Vec<D> add_interleaved(D tag, hn::Vec<D> a, hn::Vec<D> b) {
  return hn::Add(hn::InterleaveLower(tag, a, b), hn::InterleaveUpper(tag, a, b));
}
#endif

/// Four vectors' totals, with a third of the shuffles that they would need one by one.
template <class T>
HWY_INLINE std::array<T, 4> totals(const std::array<Pack<T>, 4>& packs) {
  std::array<T, 4> result;
#if HWY_TARGET == HWY_SCALAR
  for (int i = 0; i < 4; ++i) store(packs[i], &result[i]);
#else
  const Tag<T> tag;
  if constexpr (sizeof(T) == 4) {
    store_folded(tag,
                 add_interleaved(tag, add_interleaved(tag, packs[0].raw, packs[2].raw),
                                 add_interleaved(tag, packs[1].raw, packs[3].raw)),
                 result.data());
  } else {
    store_folded(tag, add_interleaved(tag, packs[0].raw, packs[1].raw), &result[0]);
    store_folded(tag, add_interleaved(tag, packs[2].raw, packs[3].raw), &result[2]);
  }
#endif
  return result;
}

/// The dot products of `ARows` rows, or of their negative parts, with `BRows` rows.
template <int ARows, int BRows, bool Negative, class T>
HWY_NOINLINE void cross_patch(const Panel<T>& a, const Panel<T>& b, Index samples, double* sums,
                              Index sums_stride, Lookahead& shared_ahead) {
  Lookahead ahead = shared_ahead;
  std::array<std::array<Pack<T>, cross_b_rows>, ARows> dots;
#pragma GCC unroll 8
  for (int i = 0; i < ARows; ++i) dots[i][0] = dots[i][1] = dots[i][2] = dots[i][3] = 0;
  Index t = 0;
  do {
    ahead.fetch();
    std::array<Pack<T>, ARows> left;
#pragma GCC unroll 8
    for (int i = 0; i < ARows; ++i) {
      left[i] = load(a.data + i * a.row_stride + t);
      if constexpr (Negative) left[i] = min(left[i], 0);
    }
#pragma GCC unroll 8
    for (int j = 0; j < BRows; ++j) {
      const Pack<T> right = load(b.data + j * b.row_stride + t);
#pragma GCC unroll 8
      for (int i = 0; i < ARows; ++i) dots[i][j] = fma(left[i], right, dots[i][j]);
    }
  } while ((t += lanes<T>) < samples);
#pragma GCC unroll 8
  for (int i = 0; i < ARows; ++i) {
    const std::array<T, 4> row = totals(dots[i]);
#pragma GCC unroll 8
    for (int j = 0; j < BRows; ++j) sums[i * sums_stride + j] += row[j];
  }
  shared_ahead = ahead;
}

template <bool Negative, class T, int... Shape>
constexpr auto cross_patches(std::integer_sequence<int, Shape...> /*shapes*/) {
  return std::array{
      &cross_patch<Shape / cross_b_rows + 1, Shape % cross_b_rows + 1, Negative, T>...};
}

template <bool Negative, class T>
void cross_panels(Panel<T> a, Panel<T> b, Index samples, Part part, double* sums,
                  Lookahead& ahead) {
  static constexpr auto patches =
      cross_patches<Negative, T>(std::make_integer_sequence<int, cross_a_rows * cross_b_rows>());
  constexpr Index band = 128;  // rows of b that stay in the second-level cache
  for (Index first = 0; first < b.rows; first += band) {
    for (Index i = 0, a_rows = 0; i < a.rows; i += a_rows) {
      a_rows = even_piece(a.rows - i, cross_a_rows);
      const Index end = std::min(first + band, part == Part::whole ? b.rows : i + a_rows);
      for (Index j = first; j < end; j += cross_b_rows) {
        const Index b_rows = std::min<Index>(cross_b_rows, end - j);
        patches[(a_rows - 1) * cross_b_rows + b_rows - 1](
            a.middle_rows(i, a_rows), b.middle_rows(j, b_rows), whole_tiles(samples),
            sums + i * b.rows + j, b.rows, ahead);
      }
    }
  }
}

template <class T>
constexpr Products<T> functions{project_panel<T>, cross_panels<false, T>, cross_panels<true, T>};

const ForBothTypes<Products>& all_products() {
  static constexpr ForBothTypes<Products> both{functions<float>, functions<double>};
  return both;
}

const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace orthant::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace orthant::kernels {

HWY_EXPORT(all_products);
HWY_EXPORT(target_name);

const ForBothTypes<Products>& dispatched_products() { return HWY_DYNAMIC_DISPATCH(all_products)(); }

std::string instruction_set() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace orthant::kernels
#endif
