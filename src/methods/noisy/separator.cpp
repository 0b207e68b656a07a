#include "methods/noisy/separator.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/names.hpp"
#include "linalg/dense.hpp"
#include "methods/noisy/identifiability.hpp"
#include "methods/noisy/space.hpp"
#include "mixture/family.hpp"

namespace orthant::noisy {
namespace {

std::vector<Prior> priors_of(const Options& options, Index k) {
  std::vector<Prior> priors;
  for (Index i = 0; i < k; ++i)
    priors.push_back(parse_prior(
        options.priors.empty() ? "mixture" : options.priors[i % options.priors.size()]));
  return priors;
}

/// Priors with a mean of their own fix where zero is, so the data keeps its mean.
bool is_centred(const std::vector<Prior>& priors) {
  return std::all_of(priors.begin(), priors.end(),
                     [](const Prior& prior) { return std::abs(prior_mean(prior)) < 1e-9; });
}

class NoisySeparator : public methods::Separator {
 public:
  NoisySeparator(const prepare::Frame& frame, const Options& options)
      : frame_(frame),
        options_(options),
        fewest_(options.priors.size() > 1 ? std::ssize(options.priors) : frame.sources),
        most_(options.most_sources.value_or(fewest_)),
        space_(frame, options, most_, is_centred(priors_of(options, most_))) {
    for (const Index k : {fewest_, most_})
      require_identifiable(space_.task(priors_of(options, k)), space_.dimensions());
  }

  const Matrix& projection() const override { return space_.projection(); }

  std::optional<methods::Separation> separate(const methods::Search& search,
                                              optimize::Monitor& monitor) const override {
    Observations observations = space_.observations(search.samples);
    if (search.is_on_part) observations.measure();
    Candidate best = choose(observations, search, monitor);
    Parameters& parameters = best.estimate.parameters;
    const auto doubt = doubt_about_noise(best.task, observations, best.estimate);
    if (doubt)
      monitor.note(*doubt + ": /noise_covariance is what the fit assumed, not an estimate");
    if (const Index count = settle_gaussian_columns(best.task, parameters); count > 1)
      monitor.note(fmt::format(
          "the {} Gaussian sources are determined only up to a rotation among themselves", count));
    if (best.estimate.expected.unconverged > 0.01)
      monitor.note(fmt::format("the E-step did not settle on {:.1f}% of the samples",
                               100 * best.estimate.expected.unconverged));
    if (options_.fixed_columns && is_centred(best.task.priors))
      monitor.note(
          "with this prior, sources are measured from their means; `priors` exponential measures "
          "them from zero");
    arrange(best.task, parameters);

    methods::Separation separation = assemble(observations, parameters);
    separation.outcome = best.estimate.outcome;
    const Matrix noise = to_matrix(separation.model.noisy->noise_covariance);
    monitor.summary().choices["e_step"] = to_name(parameters.approximation.kind);
    std::map<std::string, double>& figures = monitor.summary().figures;
    figures["log_likelihood"] = space_.log_likelihood(best.estimate);
    figures["bic"] = best.bic;
    figures["noise_variance"] = noise.cols() == 1 ? noise.mean() : noise.diagonal().mean();
    figures["noise_is_estimated"] = best.task.known_noise || doubt ? 0 : 1;
    return separation;
  }

 private:
  struct Candidate {
    Task task;
    Estimate estimate;
    double bic = 0;
  };

  /// Whether the default method's mixtures are models of the same kind.
  bool is_physical(const Task& task) const {
    const auto is_exponential = [](const Prior& prior) {
      return std::holds_alternative<kernels::ExponentialPrior>(prior);
    };
    return options_.positive_mixing && !options_.fixed_columns && options_.init == Options().init &&
           std::ssize(task.priors) == frame_.sources &&
           std::all_of(task.priors.begin(), task.priors.end(), is_exponential);
  }

  Candidate choose(const Observations& observations, const methods::Search& search,
                   optimize::Monitor& monitor) const {
    const auto count = static_cast<double>(observations.samples.count());
    std::optional<Candidate> best;
    std::vector<Index> cut_short;
    for (Index k = fewest_; k <= (search.is_on_part ? fewest_ : most_); ++k) {
      monitor.renew_budget();
      Candidate candidate{space_.task(priors_of(options_, k), search.start)};
      if (!search.start && is_physical(candidate.task))
        if (const auto mixing = mixture::starting_mixing(frame_, options_.seed, search.samples))
          candidate.task.other_start = projection() * *mixing;
      candidate.estimate = solve(observations, candidate.task, options_, monitor);
      if (candidate.estimate.outcome.termination == Termination::iteration_limit)
        cut_short.push_back(k);
      const double log_likelihood = space_.log_likelihood(candidate.estimate);
      const Index found = candidate.estimate.parameters.mixing.cols();
      candidate.bic =
          count_parameters(candidate.task, found, space_.dimensions()) * std::log(count) -
          2 * count * log_likelihood;
      if (options_.most_sources) {
        auto& selection = monitor.summary().selection;
        selection["sources"].push_back(static_cast<double>(k));
        selection["log_likelihood"].push_back(log_likelihood);
        selection["bic"].push_back(candidate.bic);
      }
      if (!best || candidate.bic < best->bic) best = std::move(candidate);
    }
    if (options_.most_sources)
      monitor.note(fmt::format("BIC chooses {} sources from {} to {}", best->task.priors.size(),
                               fewest_, most_));
    // A count that was cut short might have won.
    if (options_.most_sources && !cut_short.empty()) {
      best->estimate.outcome.termination = Termination::iteration_limit;
      monitor.note(fmt::format("the iteration limit cut these counts short: {}",
                               fmt::join(cut_short, ", ")));
    }
    return *best;
  }

  /// Signs the sources whose sign is free, and orders those whose place the user did not set.
  void arrange(const Task& task, Parameters& parameters) const {
    const Index k = parameters.mixing.cols();
    const Index known = task.constraints.known_directions.cols();
    const Matrix mixing = space_.mixing(parameters.mixing);
    for (Index i = known; i < k && !task.constraints.positive; ++i) {
      auto* mixture = std::get_if<kernels::MixturePrior>(&parameters.priors[i]);
      if (!is_symmetric(parameters.priors[i]) && !is_learned(task.priors[i])) continue;
      const double sign = methods::conventional_sign(
          mixing.col(i), mixture != nullptr ? shape_of(*mixture).skewness : 0);
      parameters.mixing.col(i) *= sign;
      if (mixture != nullptr) rescale(*mixture, sign);
    }
    if (options_.priors.size() > 1) return;
    const Parameters unsorted = parameters;
    const std::vector<Index> order = methods::order_by_variance(mixing, known);
    for (Index i = known; i < k; ++i) {
      const Index from = order[i];
      parameters.mixing.col(i) = unsorted.mixing.col(from);
      parameters.priors[i] = unsorted.priors[from];
      parameters.approximation.precisions(i) = unsorted.approximation.precisions(from);
    }
  }

  methods::Separation assemble(const Observations& observations,
                               const Parameters& parameters) const {
    const Index k = parameters.mixing.cols();
    const Matrix known = options_.fixed_columns ? to_matrix(*options_.fixed_columns) : Matrix();
    NoisyModel model{space_.noise_covariance(parameters.noise), {}, parameters.approximation.kind};
    Vector scales(k);
    Vector means(k);
    for (Index i = 0; i < k; ++i) {
      SourcePrior& prior = model.priors.emplace_back(describe_prior(parameters.priors[i]));
      // A known column keeps its length.
      if (i < known.cols())
        prior.scale = parameters.mixing.col(i).norm() / (projection() * known.col(i)).norm();
      prior.precision = parameters.approximation.precisions(i);
      scales(i) = prior.scale;
      means(i) = prior_mean(parameters.priors[i]);
    }
    Matrix mixing = space_.mixing(parameters.mixing) * scales.cwiseInverse().asDiagonal();
    if (known.cols() > 0) mixing.leftCols(known.cols()) = known;

    // The best linear estimate: <s u'> <u u'>^-1 under the model.
    const Matrix u_s = parameters.mixing * (Matrix::Identity(k, k) + means * means.transpose());
    const Matrix u_u = u_s * parameters.mixing.transpose() + parameters.noise.covariance();
    const Matrix unmixing = scales.asDiagonal() * linalg::solve(u_u, u_s).transpose();
    const Matrix& to_white = parameters.noise.inverse_root();
    kernels::Posterior posterior =
        make_posterior(to_white * parameters.mixing, parameters.priors, parameters.approximation,
                       AffineMap{to_white, to_white * observations.mean}, observations.has_gaps());
    const Matrix noise = to_matrix(model.noise_covariance);
    const Vector variances = noise.cols() == 1 ? Vector(noise) : noise.diagonal();
    const Vector is_used = prepare::used_weights(frame_.span, frame_.channels).cwiseSign();
    return {{.mixing = to_table(mixing),
             .unmixing = to_table(unmixing * projection()),
             .offset = to_list(space_.offset()),
             .noisy = std::move(model),
             .channel_weights = to_list(reciprocals(variances.cwiseProduct(is_used).cwiseSqrt()))},
            kernels::PosteriorMoments{std::move(posterior), to_list(scales)},
            {},
            observations.samples,
            scales};
  }

  const prepare::Frame& frame_;
  const Options& options_;
  Index fewest_;
  Index most_;
  Space space_;
};

}  // namespace

std::unique_ptr<methods::Separator> make_separator(const prepare::Frame& frame,
                                                   const Options& options) {
  return std::make_unique<NoisySeparator>(frame, options);
}

}  // namespace orthant::noisy
