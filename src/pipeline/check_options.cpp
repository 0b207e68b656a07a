#include <fmt/format.h>

#include <cmath>
#include <orthant/error.hpp>

#include "pipeline/fit.hpp"

namespace orthant::pipeline {
namespace {

template <class Number>
void require_at_least(const char* option, const std::optional<Number>& value, Number least) {
  if (value && !(*value >= least && std::isfinite(*value)))
    throw InputError(fmt::format("{} {}: must be at least {}", option, *value, least));
}

}  // namespace

void check_options(const Options& options) {
  require_at_least("--sources", options.sources, Index{1});
  require_at_least("--max-iterations", options.max_iterations, Index{1});
  require_at_least("--tolerance", options.tolerance, 0.0);
  require_at_least("--step", options.step, 1e-12);
  if (options.step && options.optimizer == Optimizer::lbfgs)
    throw InputError(
        "--step: lbfgs chooses its own steps; drop it, or add --optimizer gradient or pca");
  if (options.initial_unmixing && options.init != Init::automatic)
    throw InputError("init and initial_unmixing both name a start; set only one");
}

}  // namespace orthant::pipeline
