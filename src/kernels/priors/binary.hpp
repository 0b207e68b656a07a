#ifndef ORTHANT_KERNELS_PRIORS_BINARY_HPP
#define ORTHANT_KERNELS_PRIORS_BINARY_HPP

#include "kernels/priors/mixture.hpp"

namespace orthant::kernels {

/// centre - 1 or centre + 1, with equal chance.
struct BinaryPrior {
  double centre = 0;

  static NamedPriors<BinaryPrior> named() { return {{"binary", {0}}, {"binary01", {1}}}; }
  PriorFacts facts() const {
    return {.mean = centre,
            .is_symmetric = centre == 0,
            .is_discrete = true,
            .scale = centre == 0 ? 1 : 0.5};
  }
  std::optional<MixturePrior> as_mixture() const {
    return MixturePrior{{{{0.5, centre - 1, 0}, {0.5, centre + 1, 0}}}, 2};
  }
  bool operator==(const BinaryPrior&) const = default;
  friend void serialize(auto& archive, BinaryPrior& prior) { archive(prior.centre); }
};

}  // namespace orthant::kernels

#endif

#ifdef ORTHANT_DEFINE_SITES
HWY_BEFORE_NAMESPACE();
namespace orthant::kernels::HWY_NAMESPACE {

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

}  // namespace orthant::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
