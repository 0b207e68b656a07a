#ifndef ORTHANT_KERNELS_PRIORS_GAUSSIAN_HPP
#define ORTHANT_KERNELS_PRIORS_GAUSSIAN_HPP

#include "kernels/priors/mixture.hpp"

namespace orthant::kernels {

struct GaussianPrior {
  static NamedPriors<GaussianPrior> named() { return {{"gaussian", {}}}; }
  static PriorFacts facts() { return {.mean = 0, .is_symmetric = true}; }
  static std::optional<MixturePrior> as_mixture() { return MixturePrior{{{{1, 0, 1}}}, 1}; }
  bool operator==(const GaussianPrior&) const = default;
  friend void serialize(auto& /*archive*/, GaussianPrior& /*prior*/) {}
};

}  // namespace orthant::kernels

#endif

#ifdef ORTHANT_DEFINE_SITES
HWY_BEFORE_NAMESPACE();
namespace orthant::kernels::HWY_NAMESPACE {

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

}  // namespace orthant::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
