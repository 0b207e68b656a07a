#include "kernels/pointwise.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pointwise.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd.hpp"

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
void count_negative(Panel<T> y, Index samples, double* counts) {
  const hn::RebindToUnsigned<Tag<T>> bits;
  const Index end = whole_tiles(samples);
  for (Index i = 0; i < y.rows; ++i) {
    const T* in = y.at(i, 0);
    auto count = hn::Zero(bits);
#pragma GCC unroll 4
    for (Index t = 0; t < end; t += lanes<T>)
      count =
          hn::Add(count, hn::ShiftRight<8 * sizeof(T) - 1>(hn::BitCast(bits, load(in + t).raw)));
    counts[i] += static_cast<double>(hn::GetLane(hn::SumOfLanes(bits, count)));
  }
}

template <class T>
void keep_negative(Panel<T> y, Index samples) {
  for (Index i = 0; i < y.rows; ++i)
    for (Index t = 0; t < samples; t += lanes<T>) store(min(load(y.at(i, t)), 0), y.at(i, t));
}

template <class T>
void tanh_rows(Panel<T> y, Panel<T> g, Index samples, double* squares) {
  for (Index i = 0; i < y.rows; ++i) {
    const T* in = y.at(i, 0);
    T* out = g.at(i, 0);
    Pack<T> square_sum = 0;
    for (Index t = 0; t < whole_tiles(samples); t += lanes<T>) {
      const Pack<T> value = load(in + t);
      const Pack<T> decay = exp_of_negative(-2 * abs(value));
      const Pack<T> tanh = copysign((1 - decay) / (1 + decay), value);
      store(tanh, out + t);
      square_sum += tanh * tanh;
    }
    squares[i] += total(square_sum);
  }
}

template <class T>
constexpr Pointwise<T> functions{add_row_sums<T>, count_negative<T>, keep_negative<T>,
                                 tanh_rows<T>};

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
