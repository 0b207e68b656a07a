#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <orthant/error.hpp>

#include "names.hpp"
#include "noisy/priors.hpp"
#include "pipeline/fit.hpp"
#include "pipeline/methods.hpp"
#include "pipeline/noisy_space.hpp"

namespace orthant::pipeline {
namespace {

constexpr Index source_limit = 4096;
constexpr Index most_restarts = 10'000;

template <class Number>
void require_at_least(const char* option, const std::optional<Number>& value, Number least) {
  if (value && !(*value >= least && std::isfinite(*value)))
    throw InputError(fmt::format("{} {}: must be at least {}", option, *value, least));
}

void require_sound(const char* option, const std::optional<Table>& table) {
  if (!table) return;
  if (table->values.empty() || std::ssize(table->values) != table->rows * table->columns ||
      !to_matrix(*table).allFinite())
    throw InputError(fmt::format("{}: the matrix must hold finite numbers only", option));
  if (to_matrix(*table).cwiseAbs().colwise().maxCoeff().minCoeff() == 0)
    throw InputError(fmt::format("{}: a column is all zero; give other values", option));
}

void check_optimizer(const Options& options) {
  const std::vector<Optimizer>& allowed = method_of(options).optimizers;
  if (std::count(allowed.begin(), allowed.end(), options.optimizer) == 0) {
    std::string list;
    for (const Optimizer other : allowed) list += (list.empty() ? "" : ", ") + to_name(other);
    throw InputError(fmt::format("--optimizer {}: --method {} has {}; choose one of those",
                                 to_name(options.optimizer), to_name(options.method), list));
  }
  if (options.refinement &&
      (options.method != Method::nonneg ||
       (options.optimizer != Optimizer::lbfgs && options.refinement != Refinement::none)))
    throw InputError("--refine: only --method nonneg with --optimizer lbfgs refines; drop it");
  if (options.step && options.optimizer != Optimizer::gradient &&
      options.optimizer != Optimizer::pca)
    throw InputError("--step: only --optimizer gradient and pca take a fixed step; drop it");
}

void forbid_noisy_options(const Options& options) {
  for (const auto& [name, is_set] : {std::pair("a range for -k", options.most_sources.has_value()),
                                     {"--prior", !options.priors.empty()},
                                     {"--noise", options.noise.has_value()},
                                     {"--noise-variance", options.noise_covariance.has_value()},
                                     {"--e-step", options.e_step.has_value()},
                                     {"--positive-mixing", options.positive_mixing},
                                     {"--fixed-columns", options.fixed_columns.has_value()}})
    if (is_set)
      throw InputError(fmt::format("{} needs --method noisy; add that, or drop it", name));
}

void check_noisy_options(const Options& options) {
  for (const std::string& text : options.priors) noisy::parse_prior(text);
  const auto conflict = [](bool clashes, const char* message) {
    if (clashes) throw InputError(message);
  };
  const bool is_range = options.most_sources.has_value();
  conflict(is_range && !(options.sources && *options.sources <= *options.most_sources),
           "-k: write a range from low to high, such as 2-8");
  conflict(
      is_range && (options.priors.size() > 1 || options.initial_mixing),
      "a range for -k cannot go with a prior per source or a result to start from; give one count");
  conflict(options.priors.size() > 1 && options.sources &&
               *options.sources != std::ssize(options.priors),
           "--prior: name one prior for all sources, or as many as -k");
  conflict((options.standardize || options.photon_weights) &&
               (options.noise_covariance ||
                options.noise.value_or(NoiseModel::isotropic) != NoiseModel::isotropic),
           "--standardize and --photon-weights change only learned isotropic noise; drop it");
  conflict(
      options.optimizer == Optimizer::adaptive_em && options.e_step == EStep::linear_response,
      "--e-step linear-response has no likelihood for adaptive-em to test; use --optimizer em");
  const NoiseModel given =
      options.noise_covariance ? noise_model_of(options) : NoiseModel::isotropic;
  conflict(options.noise && *options.noise < given,
           "--noise-variance has more entries than this --noise allows; drop --noise");
  conflict(options.optimizer == Optimizer::vb_em &&
               (options.noise.value_or(given) != NoiseModel::isotropic || options.positive_mixing ||
                options.fixed_columns || is_range),
           "--optimizer vb-em needs isotropic noise, a free mixing matrix and one count for -k, "
           "which it prunes; use lbfgs");
}

}  // namespace

void check_options(const Options& options) {
  require_at_least("--sources", options.sources, Index{1});
  require_at_least("--max-iterations", options.max_iterations, Index{1});
  require_at_least("--tolerance", options.tolerance, 0.0);
  require_at_least("--step", options.step, 1e-12);
  if (options.restarts < 0 || options.restarts > most_restarts)
    throw InputError(
        fmt::format("--restarts {}: must be from 0 to {}", options.restarts, most_restarts));
  if (options.variance_share &&
      (options.sources || !(*options.variance_share > 0 && *options.variance_share < 1)))
    throw InputError("-k: give either a count, or a share of the variance between 0 and 1");
  if (options.standardize && options.photon_weights)
    throw InputError("--standardize and --photon-weights both scale the channels; choose one");
  if (options.most_sources.value_or(options.sources.value_or(1)) > source_limit)
    throw InputError(fmt::format("-k: at most {} sources are supported", source_limit));
  require_sound("--init", options.initial_mixing);
  require_sound("--truth", options.true_mixing);
  require_sound("--fixed-columns", options.fixed_columns);
  require_sound("--noise-variance", options.noise_covariance);
  if (options.initial_mixing && options.init != Init::automatic)
    throw InputError("init and initial_mixing both name a start; set only one");
  if (options.initial_mixing && options.sources &&
      *options.sources != options.initial_mixing->columns)
    throw InputError(fmt::format("--init has {} sources, and -k asks for {}; make them agree",
                                 options.initial_mixing->columns, *options.sources));
  check_optimizer(options);
  if (options.method == Method::noisy) {
    check_noisy_options(options);
  } else {
    forbid_noisy_options(options);
  }
}

void check_against_shape(const samples::Source& source, const Options& options) {
  const Index d = source.channels();
  if (!method_of(options).allows_more_sources_than_channels && options.sources.value_or(1) > d)
    throw InputError(fmt::format("{}: -k {} is above the rank: there are {} channels; lower it",
                                 source.name(), *options.sources, d));
  const auto require_channels = [&](const char* option, Index channels) {
    if (channels != d)
      throw InputError(fmt::format(
          "{}: has {} channels, and the matrix of {} has {} rows; give it a row per channel",
          source.name(), d, option, channels));
  };
  if (options.true_mixing) require_channels("--truth", options.true_mixing->rows);
  if (options.initial_mixing) require_channels("--init", options.initial_mixing->rows);
  if (options.fixed_columns) require_channels("--fixed-columns", options.fixed_columns->rows);
  if (options.noise_covariance && options.noise_covariance->values.size() > 1)
    require_channels("--noise-variance", options.noise_covariance->rows);
}

}  // namespace orthant::pipeline
