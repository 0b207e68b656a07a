// The list of the noisy model's source priors.
//
// Each has a file with two parts: plain data, with `named`, `facts` and `as_mixture`; and its
// `Site`, for which tilt.hpp includes this list again, once per instruction set.

#include "kernels/priors/binary.hpp"
#include "kernels/priors/exponential.hpp"
#include "kernels/priors/gaussian.hpp"
#include "kernels/priors/laplace.hpp"
#include "kernels/priors/mixture.hpp"

#ifndef ORTHANT_KERNELS_PRIORS_HPP
#define ORTHANT_KERNELS_PRIORS_HPP

#include <orthant/table.hpp>
#include <variant>

namespace orthant::kernels {

using Prior =
    std::variant<MixturePrior, ExponentialPrior, LaplacePrior, BinaryPrior, GaussianPrior>;

/// A learned mixture has, per component, a weight's logit, a mean and a log variance.
inline Index parameter_count(const Prior& prior) {
  const auto* mixture = std::get_if<MixturePrior>(&prior);
  return mixture != nullptr && mixture->learned ? 3 * mixture->count : 0;
}

}  // namespace orthant::kernels

#endif
