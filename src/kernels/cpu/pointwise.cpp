#include "kernels/cpu/pointwise.hpp"

#include <array>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/pointwise.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace orthant::kernels::HWY_NAMESPACE {

template <class T>
void add_row_sums(Panel<T> y, Index samples, double* sums) {
  for (Index i = 0; i < y.rows; ++i) {
    const T* in = y.at(i, 0);
    Pack<T> even = 0;
    Pack<T> odd = 0;
    for (Index t = 0; t < samples; t += 2 * lanes<T>) {
      even += load(in + t);
      odd += load(in + t + lanes<T>);
    }
    sums[i] += total(even + odd);
  }
}

template <class T>
void count_negative(Panel<T> y, Index samples, double* sums) {
  const hn::RebindToUnsigned<Tag<T>> bits;
  for (Index i = 0; i < y.rows; ++i) {
    const T* in = y.at(i, 0);
    auto count = hn::Zero(bits);
    Pack<T> even = 0;
    Pack<T> odd = 0;
    for (Index t = 0; t < samples; t += 2 * lanes<T>) {
      const Pack<T> a = load(in + t);
      const Pack<T> b = load(in + t + lanes<T>);
      count = hn::Add(count, hn::Add(hn::ShiftRight<8 * sizeof(T) - 1>(hn::BitCast(bits, a.raw)),
                                     hn::ShiftRight<8 * sizeof(T) - 1>(hn::BitCast(bits, b.raw))));
      even += min(a, 0);
      odd += min(b, 0);
    }
    sums[i] += static_cast<double>(hn::GetLane(hn::SumOfLanes(bits, count)));
    sums[y.rows + i] += total(even + odd);
  }
}

template <class T>
void visit_negative(Panel<T> y, Index samples, Bins bins, double* histograms, double* cross) {
  for (Index i = 0; i < y.rows; ++i) {
    const T* in = y.at(i, 0);
    for (Index first = 0; first < samples; first += tile_samples) {
      std::uint64_t negative = 0;
      for (Index t = 0; t < tile_samples; t += lanes<T>) {
        std::uint64_t part = 0;
        hn::StoreMaskBits(Tag<T>(), load(in + first + t) < 0,
                          reinterpret_cast<std::uint8_t*>(&part));
        negative |= part << t;
      }
      for (; negative != 0; negative &= negative - 1) {
        const Index t = first + std::countr_zero(negative);
        const double f = in[t];
        if (bins.octaves > 0) ++histograms[i * bins.count() + bins.index(static_cast<float>(-f))];
        if (cross == nullptr) continue;
        double* __restrict row = cross + i * y.rows;
        for (Index j = 0; j < y.rows; ++j) row[j] += f * y.data[j * y.row_stride + t];
      }
    }
  }
}

template <class T>
void keep_negative(Panel<T> y, Index samples) {
  for (Index i = 0; i < y.rows; ++i)
    for (Index t = 0; t < samples; t += lanes<T>) store(min(load(y.at(i, t)), 0), y.at(i, t));
}

template <class T>
void tanh_rows(Panel<T> y, Panel<T> g, Index samples, double* sums) {
  // log cosh y = |y| + log((1 + decay) / 2). Factors between 1/2 and 1 share one logarithm.
  constexpr Index stretch = 32 * lanes<T>;
  const Index end = whole_tiles(samples);
  for (Index i = 0; i < y.rows; ++i) {
    const T* in = y.at(i, 0);
    T* out = g.at(i, 0);
    Pack<T> squares = 0;
    Pack<T> log_cosh = 0;
    for (Index first = 0; first < end; first += stretch) {
      Pack<T> sizes = 0;
      Pack<T> product = 1;
      for (Index t = first; t < std::min(first + stretch, end); t += lanes<T>) {
        const Pack<T> value = load(in + t);
        const Pack<T> decay = exp_of_negative(-2 * abs(value));
        const Pack<T> tanh = copysign((1 - decay) / (1 + decay), value);
        store(tanh, out + t);
        squares += tanh * tanh;
        sizes += abs(value);
        product = product * (0.5 + 0.5 * decay);
      }
      log_cosh += sizes + log(product);
    }
    sums[i] += total(squares);
    sums[y.rows + i] += total(log_cosh);
  }
}

template <class T>
void hinges(Panel<T> y, const Table& knots, const Table& slopes, Panel<T> g, Index samples) {
  for (Index i = 0; i < y.rows; ++i) {
    const T* in = y.at(i, 0);
    T* out = g.at(i, 0);
    for (Index t = 0; t < whole_tiles(samples); t += 4 * lanes<T>) {
      std::array<Pack<T>, 4> sum{0.0, 0.0, 0.0, 0.0};
      for (Index m = 0; m < knots.columns; ++m) {
        const Pack<T> knot = knots(i, m);
        const Pack<T> slope = slopes(i, m);
        for (int v = 0; v < 4; ++v)
          sum[v] = fma(max(load(in + t + v * lanes<T>) - knot, 0), slope, sum[v]);
      }
      for (int v = 0; v < 4; ++v) store(sum[v], out + t + v * lanes<T>);
    }
  }
}

template <class T>
void histogram(Panel<T> y, Index samples, Bins bins, double* counts) {
  const auto side = static_cast<std::uint32_t>(bins.count());
  std::array<std::uint32_t, tile_samples> indices;
  for (Index i = 0; i < y.rows; ++i, counts += 2 * side) {
    for (Index first = 0; first < samples; first += tile_samples) {
      const T* in = y.at(i, first);
      for (Index t = 0; t < tile_samples; ++t)
        indices[t] = bins.index(std::abs(static_cast<float>(in[t]))) + (in[t] < 0 ? 0 : side);
      for (Index t = 0; t < std::min(tile_samples, samples - first); ++t) ++counts[indices[t]];
    }
  }
}

template <class T>
void margins_within(Panel<T> y, const T* ceilings, Index samples, T* margins) {
  for (Index t = 0; t < samples; t += lanes<T>) {
    Pack<T> margin = 1;
    for (Index i = 0; i < y.rows; ++i) {
      const Pack<T> value = load(y.data + i * y.row_stride + t);
      margin = min(margin, min(value, broadcast(ceilings[i]) - value));
    }
    store(margin, margins + t);
  }
}

template <class T>
void squared_lengths(Panel<T> y, T bias, T factor, Index samples, T* lengths) {
  for (Index t = 0; t < samples; t += lanes<T>) {
    Pack<T> sum = 0;
    for (Index i = 0; i < y.rows; ++i) {
      const Pack<T> value = load(y.data + i * y.row_stride + t);
      sum = fma(value, value, sum);
    }
    store(fma(sum, factor, bias), lengths + t);
  }
}

template <class T>
constexpr Pointwise<T> functions{add_row_sums<T>,  count_negative<T>, visit_negative<T>,
                                 keep_negative<T>, tanh_rows<T>,      hinges<T>,
                                 histogram<T>,     margins_within<T>, squared_lengths<T>};

const ForBothTypes<Pointwise>& all_pointwise() {
  static constexpr ForBothTypes<Pointwise> both{functions<float>, functions<double>};
  return both;
}

}  // namespace orthant::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace orthant::kernels {

HWY_EXPORT(all_pointwise);

const ForBothTypes<Pointwise>& dispatched_pointwise() {
  return HWY_DYNAMIC_DISPATCH(all_pointwise)();
}

}  // namespace orthant::kernels
#endif
