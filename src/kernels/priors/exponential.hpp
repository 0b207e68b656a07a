#ifndef ORTHANT_KERNELS_PRIORS_EXPONENTIAL_HPP
#define ORTHANT_KERNELS_PRIORS_EXPONENTIAL_HPP

#include "kernels/priors/mixture.hpp"

namespace orthant::kernels {

/// Rate 1.
struct ExponentialPrior {
  static NamedPriors<ExponentialPrior> named() { return {{"exponential", {}}}; }
  static PriorFacts facts() { return {.mean = 1, .is_symmetric = false}; }
  static std::optional<MixturePrior> as_mixture() { return std::nullopt; }
  bool operator==(const ExponentialPrior&) const = default;
  friend void serialize(auto& /*archive*/, ExponentialPrior& /*prior*/) {}
};

}  // namespace orthant::kernels

#endif

#ifdef ORTHANT_DEFINE_SITES
HWY_BEFORE_NAMESPACE();
namespace orthant::kernels::HWY_NAMESPACE {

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

}  // namespace orthant::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
