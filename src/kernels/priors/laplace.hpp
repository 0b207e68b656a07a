#ifndef ORTHANT_KERNELS_PRIORS_LAPLACE_HPP
#define ORTHANT_KERNELS_PRIORS_LAPLACE_HPP

#include "kernels/priors/mixture.hpp"

namespace orthant::kernels {

/// Rate sqrt 2, for unit variance.
struct LaplacePrior {
  static NamedPriors<LaplacePrior> named() { return {{"laplace", {}}}; }
  static PriorFacts facts() { return {.mean = 0, .is_symmetric = true}; }
  static std::optional<MixturePrior> as_mixture() { return std::nullopt; }
  bool operator==(const LaplacePrior&) const = default;
  friend void serialize(auto& /*archive*/, LaplacePrior& /*prior*/) {}
};

}  // namespace orthant::kernels

#endif

#ifdef ORTHANT_DEFINE_SITES
HWY_BEFORE_NAMESPACE();
namespace orthant::kernels::HWY_NAMESPACE {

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

}  // namespace orthant::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
