// What the priors' formulas are made of, and then those formulas. Included once per instruction
// set, like simd.hpp.
#if defined(ORTHANT_KERNELS_TILT_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef ORTHANT_KERNELS_TILT_HPP
#undef ORTHANT_KERNELS_TILT_HPP
#else
#define ORTHANT_KERNELS_TILT_HPP
#endif

#include <cmath>
#include <numbers>

#include "kernels/cpu/normal_tail.hpp"
#include "kernels/cpu/simd.hpp"
#include "kernels/priors.hpp"

HWY_BEFORE_NAMESPACE();
namespace orthant::kernels::HWY_NAMESPACE {

using std::log;
using std::sqrt;

constexpr double log_two_pi = 1.8378770664093454836;

/// The tilted distribution p(s) N(s; mu, tau) / Z. Every entry is in a form that does not cancel,
/// and the compiler drops those that a caller does not read.
template <class T>
struct Tilt {
  Pack<T> log_z;
  Pack<T> score;      ///< -d log Z / d mu = (mu - mean) / tau
  Pack<T> curvature;  ///< d score / d mu = (tau - variance) / tau^2
  Pack<T> mean;
  Pack<T> variance;
};

/// A prior with a cavity variance tau: one number for all samples (C = double), or one per lane.
/// `tilt(mu, scores)` also writes d log Z / d parameters to `scores`, unless that is null.
template <class Prior, class C>
struct Site;

/// N(z, 1) restricted to positive values.
template <class T>
struct Truncated {
  Pack<T> hazard;  ///< phi(z) / Phi(z)
  Pack<T> mean;
  Pack<T> variance;
  Pack<T> mass;  ///< Phi(z) for z > 0, else Phi(z) / phi(z), which does not underflow
};

/// For z = -u <= 0.
template <class T>
HWY_INLINE Truncated<T> truncate_tail(Pack<T> u, const NormalTail<T>& tail) {
  const Pack<T> inverse = 1 / (u + tail.pole);
  const Pack<T> x = (u - tail.pole) * inverse;
  Pack<T> t = 0;
#pragma GCC unroll 25
  for (int p = std::ssize(tail.coefficients) - 1; p >= 0; --p)
    t = fma(t, x, broadcast(tail.coefficients[p]));
  t = t * inverse;
  const Pack<T> mean = 1 / (u + t);
  return {u + mean, mean, mean * (t - mean), 1 / (u + mean)};
}

template <class T>
HWY_INLINE Truncated<T> truncate(Pack<T> z, const NormalTail<T>& tail) {
  const Truncated<T> far = truncate_tail(abs(z), tail);
  const Pack<T> density = exp_of_negative(-0.5 * (z * z + log_two_pi));
  const Pack<T> hazard = density * far.hazard / (far.hazard - density);
  const auto positive = z > 0;
  return {select(positive, hazard, far.hazard), select(positive, z + hazard, far.mean),
          select(positive, 1 - hazard * (z + hazard), far.variance),
          select(positive, 1 - density * far.mass, far.mass)};
}

/// The density rate exp(-rate s) on s > 0, of which the exponential and Laplace priors are made.
template <class C>
struct Ramp {
  double rate;
  double log_rate;
  C tau, root, inverse_root;
  ForBothTypes<TailPointer> tails{&NormalTail<float>::get(), &NormalTail<double>::get()};

  HWY_INLINE Ramp(double decay, double log_decay, C cavity)
      : rate(decay), log_rate(log_decay), tau(cavity), root(sqrt(tau)), inverse_root(1 / root) {}

  template <class T>
  HWY_INLINE const NormalTail<T>& tail() const {
    return *std::get<TailPointer<T>>(tails);
  }
  template <class T>
  HWY_INLINE Pack<T> standardize(Pack<T> mu) const {
    return (mu - rate * tau) * inverse_root;
  }
  /// log Z, given the mass of `truncate`.
  template <class T>
  HWY_INLINE Pack<T> log_z(Pack<T> mu, Pack<T> mass) const {
    const Pack<T> scaled = mu * inverse_root;
    return log_rate + log(mass) +
           select(standardize(mu) > 0, rate * (0.5 * rate * tau - mu),
                  -0.5 * (scaled * scaled + log_two_pi));
  }
};

/// std::visit, compiled for this instruction set so that `body` is inlined.
template <class Body, class... Types>
HWY_INLINE void visit_inline(const std::variant<Types...>& variant, const Body& body) {
  ((std::holds_alternative<Types>(variant) ? body(*std::get_if<Types>(&variant)) : void()), ...);
}

}  // namespace orthant::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#define ORTHANT_DEFINE_SITES
#include "kernels/priors.hpp"
#undef ORTHANT_DEFINE_SITES

#endif
