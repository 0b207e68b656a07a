#include "methods/method.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "linalg/dense.hpp"
#include "methods/noisy/separator.hpp"
#include "methods/noisy/space.hpp"
#include "methods/noisy/storage.hpp"

namespace orthant::noisy {
namespace {

class NoisyMethod : public methods::Definition {
  Facts facts() const override {
    using enum Optimizer;
    return {"x = A s + Gaussian noise",
            {lbfgs, em, adaptive_em, bfgs, vb_em},
            {"most_sources", "priors", "noise", "noise_covariance", "e_step", "positive_mixing",
             "fixed_columns", "offset", "variances", "abundances"},
            {{"priors", fmt::format("Names: {}, or a fixed mixture:WEIGHT/MEAN/VARIANCE:...; by "
                                    "default mixture, which is learned",
                                    fmt::join(prior_names(), ", "))}}};
  }

  void check(const Options& options) const override {
    for (const std::string& text : options.priors) parse_prior(text);
    const auto conflict = [](bool clashes, const char* message) {
      if (clashes) throw InputError(message);
    };
    const bool is_range = options.most_sources.has_value();
    const Index priors = std::ssize(options.priors);
    conflict(is_range && !(options.sources && *options.sources <= *options.most_sources),
             "`most_sources` must run from low to high, such as 2-8");
    conflict(is_range && (priors > 1 || options.initial_mixing),
             "`most_sources` cannot go with a prior per source or a result to start from; give one "
             "count");
    conflict(priors > 1 && options.sources.value_or(priors) != priors,
             "`priors`: name one prior for all sources, or as many as `sources`");
    conflict(priors > 1 && options.initial_mixing && options.initial_mixing->columns != priors,
             "`priors`: name one prior for all sources, or as many as `initial_mixing` has");
    conflict((options.standardize || options.photon_weights) &&
                 (options.noise_covariance ||
                  options.noise.value_or(NoiseModel::isotropic) != NoiseModel::isotropic),
             "`standardize` and `photon_weights` change only learned isotropic noise; drop it");
    conflict(
        options.optimizer == Optimizer::adaptive_em && options.e_step == EStep::linear_response,
        "`e_step` linear-response has no likelihood for adaptive-em to test; use `optimizer` em");
    const NoiseModel given =
        options.noise_covariance ? noise_model_of(options) : NoiseModel::isotropic;
    conflict(options.noise && *options.noise < given,
             "`noise_covariance` has more entries than this `noise` allows; drop `noise`");
    conflict(options.optimizer == Optimizer::vb_em &&
                 (options.noise.value_or(given) != NoiseModel::isotropic ||
                  options.positive_mixing || options.fixed_columns || is_range),
             "`optimizer` vb-em needs isotropic noise, a free mixing matrix and one count for "
             "`sources`, which it prunes; use lbfgs");
  }

  prepare::Needs needs(const Options& options) const override {
    return {.most_sources = options.most_sources        ? options.most_sources
                            : options.priors.size() > 1 ? std::ssize(options.priors)
                                                        : Definition::needs(options).most_sources,
            .allows_more_sources_than_channels = true,
            .trusts_gap = true,
            .keeps_gaps = noise_model_of(options) != NoiseModel::full &&
                          options.optimizer != Optimizer::vb_em &&
                          options.e_step.value_or(EStep::per_sample_ep) == EStep::per_sample_ep,
            .whole_covariance = needs_all_channels(options)};
  }

  std::unique_ptr<methods::Separator> separator(const prepare::Frame& frame,
                                                const Options& options) const override {
    return make_separator(frame, options);
  }

  methods::Assumptions assumptions(const Options& options,
                                   const Summary& /*summary*/) const override {
    const auto is_non_negative = [](const std::string& name) {
      return std::holds_alternative<kernels::ExponentialPrior>(parse_prior(name));
    };
    return {.sources_are_non_negative =
                !options.priors.empty() &&
                std::all_of(options.priors.begin(), options.priors.end(), is_non_negative),
            .noise_is_uneven = noise_model_of(options) != NoiseModel::isotropic};
  }

  methods::Application application(const samples::Team& team, const Model& model,
                                   const samples::Source& source,
                                   std::optional<Precision> likelihood_precision) const override {
    return make_application(team, model, source, likelihood_precision);
  }

  void check_parts(const Model& model) const override {
    using methods::require_part;
    require_part(model.noisy && std::ssize(model.noisy->priors) == model.mixing.columns, "priors");
    for (const SourcePrior& prior : model.noisy->priors) {
      require_part(prior.means.size() == prior.weights.size() &&
                       prior.variances.size() == prior.weights.size() && prior.precision > 0,
                   "priors");
      restore_prior(prior);
    }
    const Table& noise = model.noisy->noise_covariance;
    const Index d = model.mixing.rows;
    require_part(methods::is_matrix(noise, d, noise.columns == 1 ? 1 : d), "noise_covariance");
    for (const Index j : indices_of(model.channels_used))
      require_part(noise(j, noise.columns == 1 ? 0 : j) > 0, "noise_covariance");
  }
  void store(const Model& model, Record& record) const override {
    write_noisy(record, model.noisy.value());
  }
  void restore(const Record& record, Model& model) const override {
    model.noisy = read_noisy(record, model.mixing.rows, model.mixing.columns);
  }

  /// The linear estimate trades separation for less noise, so the mixing is judged.
  Matrix unmixing_to_score(const Model& model) const override {
    return linalg::pseudo_inverse(to_matrix(model.mixing));
  }
};

}  // namespace

const methods::Definition& definition() {
  static const NoisyMethod method;
  return method;
}

}  // namespace orthant::noisy
