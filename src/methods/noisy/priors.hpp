#pragma once

#include <optional>
#include <orthant/result.hpp>
#include <string>

#include "base/matrix.hpp"
#include "kernels/priors.hpp"

/// What the root needs to know of each prior.
namespace orthant::noisy {

using kernels::Prior;

/// A name, or `mixture:WEIGHT/MEAN/VARIANCE:...` for a fixed mixture. Throws `InputError`.
Prior parse_prior(const std::string& text);
std::vector<std::string> prior_names();
/// For the result, and back.
SourcePrior describe_prior(const Prior& prior);
Prior restore_prior(const SourcePrior& description);

/// The prior as a mixture of Gaussians, perhaps of zero width, if it is one.
std::optional<kernels::MixturePrior> as_mixture(const Prior& prior);
kernels::PriorFacts facts_of(const Prior& prior);
inline double prior_mean(const Prior& prior) { return facts_of(prior).mean; }
/// Any other prior is taken to have a corner or a jump, which makes the likelihood stiff at low
/// noise.
inline bool has_hard_edge(const Prior& prior) { return !as_mixture(prior); }
inline bool is_learned(const Prior& prior) { return kernels::parameter_count(prior) > 0; }
inline bool is_gaussian(const Prior& prior) {
  return std::holds_alternative<kernels::GaussianPrior>(prior);
}
inline bool is_symmetric(const Prior& prior) { return facts_of(prior).is_symmetric; }

struct Shape {
  double mean;
  double deviation;
  double skewness;
};
Shape shape_of(const kernels::MixturePrior& mixture);
/// The prior of factor * s.
void rescale(kernels::MixturePrior& mixture, double factor);

/// Adds a step to each component's weight logit, mean and log variance.
void move_mixture(kernels::MixturePrior& mixture, const Vector& step);
/// The step that leads from where learning starts to this mixture.
Vector strain_of(const kernels::MixturePrior& mixture);
/// The M-step, as such a step, from the mean scores.
Vector mixture_em_step(const kernels::MixturePrior& mixture, const Vector& scores);

}  // namespace orthant::noisy
