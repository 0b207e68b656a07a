// Each prior's formulas. Included once per instruction set, like simd.hpp.
#if defined(ORTHANT_KERNELS_TILT_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef ORTHANT_KERNELS_TILT_HPP
#undef ORTHANT_KERNELS_TILT_HPP
#else
#define ORTHANT_KERNELS_TILT_HPP
#endif

#include <cmath>
#include <numbers>

#include "kernels/normal_tail.hpp"
#include "kernels/priors.hpp"
#include "kernels/simd.hpp"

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

template <class C>
struct Site<GaussianPrior, C> {
  C tau, precision, log_scale;

  HWY_INLINE Site(const GaussianPrior& /*prior*/, C cavity)
      : tau(cavity), precision(1 / (1 + tau)), log_scale(-0.5 * (log(1 + tau) + log_two_pi)) {}

  template <class T>
  HWY_INLINE Tilt<T> tilt(Pack<T> mu, Pack<T>* /*scores*/) const {
    const Pack<T> score = mu * precision;
    return {log_scale - 0.5 * mu * score, score, precision, score, tau * precision};
  }
};

template <class C>
struct Site<BinaryPrior, C> {
  double centre;
  C precision, log_scale;

  HWY_INLINE Site(const BinaryPrior& prior, C tau)
      : centre(prior.centre), precision(1 / tau), log_scale(-0.5 * (log(4 * tau) + log_two_pi)) {}

  template <class T>
  HWY_INLINE Tilt<T> tilt(Pack<T> mu, Pack<T>* /*scores*/) const {
    const Pack<T> x = mu - centre;
    const Pack<T> odds = exp_of_negative(-2 * abs(x) * precision);
    const Pack<T> nearer = 1 / (1 + odds);
    const Pack<T> mean = copysign((1 - odds) * nearer, x);
    const Pack<T> variance = 4 * odds * nearer * nearer;
    const Pack<T> miss = abs(x) - 1;
    return {log_scale + log(1 + odds) - 0.5 * miss * miss * precision, (x - mean) * precision,
            (1 - variance * precision) * precision, mean + centre, variance};
  }
};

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

/// The density rate exp(-rate s) on s > 0, which makes up the next two priors.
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

template <class C>
struct Site<ExponentialPrior, C> {
  Ramp<C> ramp;

  HWY_INLINE Site(const ExponentialPrior& /*prior*/, C tau) : ramp(1, 0, tau) {}

  template <class T>
  HWY_INLINE Tilt<T> tilt(Pack<T> mu, Pack<T>* /*scores*/) const {
    const Truncated<T> cut = truncate(ramp.standardize(mu), ramp.template tail<T>());
    const Pack<T> push = cut.hazard * ramp.inverse_root;
    return {ramp.log_z(mu, cut.mass), ramp.rate - push, push * cut.mean * ramp.inverse_root,
            cut.mean * ramp.root, cut.variance * ramp.tau};
  }
};

template <class C>
struct Site<LaplacePrior, C> {
  Ramp<C> ramp;

  HWY_INLINE Site(const LaplacePrior& /*prior*/, C tau)
      : ramp(std::numbers::sqrt2, std::numbers::ln2 / 2, tau) {}

  template <class T>
  HWY_INLINE Tilt<T> tilt(Pack<T> mu, Pack<T>* /*scores*/) const {
    // The two halves' masses are in inverse proportion to their hazards.
    const Truncated<T> near = truncate(ramp.standardize(abs(mu)), ramp.template tail<T>());
    const Truncated<T> far = truncate_tail(-ramp.standardize(-abs(mu)), ramp.template tail<T>());
    const Pack<T> scale = 1 / (near.hazard + far.hazard);
    const Pack<T> p = far.hazard * scale;
    const Pack<T> q = near.hazard * scale;
    const Pack<T> gap = near.mean + far.mean;
    return {ramp.log_z(abs(mu), near.mass / (2 * p)), copysign(ramp.rate * (p - q), mu),
            2 * ramp.rate * p * q * gap * ramp.inverse_root,
            copysign((p * near.mean - q * far.mean) * ramp.root, mu),
            (p * near.variance + q * far.variance + p * q * gap * gap) * ramp.tau};
  }
};

template <class C>
struct Site<MixturePrior, C> {
  static constexpr int most = MixturePrior::most_components;
  const MixturePrior* prior;
  C tau;
  std::array<C, most> precision, log_scale;

  HWY_INLINE Site(const MixturePrior& mixture, C cavity) : prior(&mixture), tau(cavity) {
    for (int c = 0; c < mixture.count; ++c) {
      const auto& [weight, mean, variance] = mixture.components[c];
      precision[c] = 1 / (variance + tau);
      log_scale[c] = 0.5 * (log(weight * weight * precision[c]) - log_two_pi);
    }
  }

  template <class T>
  HWY_INLINE Tilt<T> tilt(Pack<T> mu, Pack<T>* scores) const {
    // A fixed count keeps the usual mixture in registers.
    return prior->count == 3 ? tilt(mu, scores, 3) : tilt(mu, scores, prior->count);
  }

  template <class T>
  HWY_INLINE Tilt<T> tilt(Pack<T> mu, Pack<T>* scores, int count) const {
    std::array<Pack<T>, most> slope;
    std::array<Pack<T>, most> share;
    Pack<T> top = -1e37;
    for (int c = 0; c < count; ++c) {
      const Pack<T> distance = mu - prior->components[c].mean;
      slope[c] = distance * precision[c];
      share[c] = log_scale[c] - 0.5 * distance * slope[c];
      top = max(top, share[c]);
    }
    Pack<T> sum = 0;
    Pack<T> score = 0;
    for (int c = 0; c < count; ++c) {
      share[c] = exp_of_negative(share[c] - top);
      sum += share[c];
      score += share[c] * slope[c];
    }
    const Pack<T> scale = 1 / sum;
    Tilt<T> result{top + log(sum), score * scale, 0, 0, 0};
    for (int c = 0; c < count; ++c) {
      const auto& [weight, mean, variance] = prior->components[c];
      const Pack<T> q = share[c] * scale;
      const Pack<T> spread = (slope[c] - result.score) * (slope[c] - result.score);
      result.curvature += q * (precision[c] - spread);
      result.mean += q * (mean + variance * slope[c]);
      result.variance += q * tau * (variance * precision[c] + tau * spread);
      if (scores == nullptr) continue;
      scores[3 * c] = q - weight;
      scores[3 * c + 1] = q * slope[c];
      scores[3 * c + 2] = 0.5 * variance * q * (slope[c] * slope[c] - precision[c]);
    }
    return result;
  }
};

/// std::visit, compiled for this instruction set so that `body` is inlined.
template <class Body, class... Types>
HWY_INLINE void visit_inline(const std::variant<Types...>& variant, const Body& body) {
  ((std::holds_alternative<Types>(variant) ? body(*std::get_if<Types>(&variant)) : void()), ...);
}

}  // namespace orthant::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
