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
void negative_part(Panel<T> y, Panel<T> f, Index samples, double* counts) {
  for (Index i = 0; i < y.rows; ++i) {
    const T* in = y.at(i, 0);
    T* out = f.at(i, 0);
    std::size_t count = 0;
    const Index end = whole_tiles(samples);
#pragma GCC unroll 4
    for (Index t = 0; t < end; t += lanes<T>) {
      const Pack<T> value = load(in + t);
      store(min(value, 0), out + t);
      count += hn::CountTrue(Tag<T>(), value < 0);
    }
    counts[i] += static_cast<double>(count);
  }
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
constexpr Pointwise<T> functions{add_row_sums<T>, negative_part<T>, tanh_rows<T>};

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
