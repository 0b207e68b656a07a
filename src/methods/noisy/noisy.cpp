#include "methods/noisy/noisy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "linalg/dense.hpp"
#include "methods/noisy/start.hpp"
#include "prepare/fastica.hpp"

namespace orthant::noisy {
namespace {

/// Enough to pin down a three-part mixture; more would only slow the last passes.
constexpr Index prior_samples = 16'000;

/// In samples: enough to settle a mixture's flat directions, too little to bias it.
constexpr double prior_restraint = 0.3;

template <class Predicate>
bool any_prior(const std::vector<Prior>& priors, const Predicate& predicate) {
  return std::any_of(priors.begin(), priors.end(), predicate);
}

/// Fixes the learned priors, at unit variance; the columns take over their scale.
void freeze_priors(Parameters& parameters) {
  for (Index i = 0; i < parameters.mixing.cols(); ++i) {
    if (!is_learned(parameters.priors[i])) continue;
    auto& mixture = std::get<kernels::MixturePrior>(parameters.priors[i]);
    const double deviation = shape_of(mixture).deviation;
    rescale(mixture, 1 / deviation);
    mixture.learned = false;
    parameters.mixing.col(i) *= deviation;
    parameters.approximation.precisions(i) *= deviation * deviation;
  }
}

class Search {
 public:
  Search(const Observations& all, const Task& task, const Options& options,
         optimize::Monitor& monitor)
      : all_(all),
        task_(task),
        options_(options),
        monitor_(monitor),
        k_(std::ssize(task.priors)),
        unknowns_{true, !task.known_noise, task.constraints,
                  options.optimizer == Optimizer::lbfgs ? prior_restraint : 0},
        // By default, a hundredth of a nat over all samples.
        tolerance_(options.tolerance.value_or(std::clamp(0.01 / count(all), 1e-10, 1e-7))),
        random_(options.seed, Random::Purpose::start) {}

  Estimate run() {
    begin();
    if (options_.optimizer == Optimizer::lbfgs) {
      climb();
    } else {
      follow_slides();
    }
    freeze_priors(estimate_.parameters);
    estimate_.prior_samples = prior_samples_ > 0 ? prior_samples_ : all_.samples.count();
    return estimate_;
  }

 private:
  static double count(const Observations& observations) {
    return static_cast<double>(observations.samples.count());
  }
  Parameters& parameters() { return estimate_.parameters; }

  /// A gap that is small beside what these samples' own noise leaves: half a nat per unknown.
  double rough_tolerance(const Observations& on) const {
    return std::max(tolerance_, 0.01 * static_cast<double>(k_ * k_) / count(on));
  }

  void descend(const Observations& on, const Unknowns& unknowns, const std::string& what,
               const optimize::Settings& settings) {
    monitor_.begin_stage(what + ", " + on.samples.description());
    Likelihood problem(on, parameters(), unknowns);
    const optimize::Outcome outcome = minimize(problem, settings, monitor_);
    estimate_ = {problem.parameters(), problem.expectations(), outcome};
  }

  /// Lets shared EP's precisions settle.
  void calibrate(const Observations& on) {
    Likelihood problem(on, parameters(), {false, false, {}});
    for (int round = 0; round < 4 && parameters().approximation.kind == EStep::shared_ep; ++round) {
      problem.try_step({});
      problem.accept();
    }
    parameters() = problem.parameters();
  }

  /// One precision cannot serve a source that some samples pin down and others do not.
  void check_shared_ep() {
    if (options_.e_step || parameters().approximation.kind != EStep::shared_ep) return;
    const Expectations& expected = estimate_.expected;
    const bool is_pinned = (expected.matching_precisions.array() > largest_precision &&
                            expected.site_strengths.array() > 2)
                               .any();
    if (!is_pinned && expected.unconverged < 0.02) return;
    parameters().approximation = {EStep::per_sample_ep, Vector::Ones(k_)};
    monitor_.note("shared-precision EP does not suit these sources; using per-sample EP");
  }

  void guess(const Noise& noise, const Observations& few, const std::optional<Matrix>& start) {
    const bool any_discrete =
        any_prior(task_.priors, [](const Prior& prior) { return facts_of(prior).is_discrete; });
    const bool all_gaussian = std::all_of(task_.priors.begin(), task_.priors.end(), is_gaussian);
    const EStep kind = options_.e_step.value_or(
        any_discrete || all_.has_gaps() || k_ > all_.mean.size() ? EStep::per_sample_ep
                                                                 : EStep::shared_ep);
    parameters() = {start.value_or(Matrix()), noise, task_.priors, {kind, Vector::Ones(k_)}};
    if (start) {
      parameters().mixing = task_.constraints.nearest(*start);
    } else {
      parameters().mixing = guess_mixing(all_, noise, k_, options_.init, all_gaussian, random_);
      parameters().mixing = assign_columns(all_, parameters(), task_.constraints);
    }
    calibrate(few);
    if (!any_prior(task_.priors, is_learned)) return;
    // A prior of the wrong kind would turn A away from the sources, so shape the priors first.
    descend(few, {false, false, {}, prior_restraint}, "priors",
            {1e-3 * static_cast<double>(k_), 0, 15});
  }

  void begin() {
    const Noise noise = task_.known_noise ? Noise(task_.noise_model, *task_.known_noise, 0)
                                          : guess_noise(all_, task_.noise_model, k_);
    const Observations few = all_.subset(2000);
    guess(noise, few, task_.start);
    if (task_.start || options_.optimizer != Optimizer::lbfgs) return;
    // With more sources than channels the start is random, so try several.
    const int attempts = k_ > all_.mean.size() ? 6 : task_.other_start ? 2 : 1;
    if (attempts == 1) return;
    std::optional<Estimate> best;
    for (int attempt = 0; attempt < attempts; ++attempt) {
      if (attempt > 0) guess(noise, few, task_.other_start);
      descend(few, unknowns_, fmt::format("start {}", attempt + 1), {rough_tolerance(few), 0, 40});
      if (!best || estimate_.outcome.objective < best->outcome.objective) best = estimate_;
    }
    estimate_ = *best;
  }

  /// At low noise a hard edge leaves a narrow valley. Lowering the noise by stages follows it.
  void anneal(const Observations& on) {
    if (!any_prior(task_.priors, has_hard_edge)) return;
    const Noise wanted = parameters().noise;
    const Matrix& mixing = parameters().mixing;
    const double signal = mixing.squaredNorm() / static_cast<double>(k_);
    // An edge must hold several samples per unknown, or these samples cannot place it.
    const double finest = std::pow(8 * static_cast<double>(k_) / count(on), 2);
    const double least = wanted.covariance().diagonal().minCoeff() / signal;
    for (; noise_level_ > 3 * std::max(least, finest); noise_level_ /= 10) {
      parameters().noise = wanted.raised_to(noise_level_ * signal);
      descend(on, {true, false, task_.constraints, prior_restraint},
              fmt::format("noise raised to {:.0e}", noise_level_),
              {10 * rough_tolerance(on), 0, 20});
    }
    parameters().noise = wanted;
  }

  /// Without spare dimensions, strong noise is told from the priors' width only by many samples.
  bool noise_hides_priors() {
    if (!unknowns_.noise || all_.mean.size() + all_.unseen > k_ ||
        !any_prior(parameters().priors, is_learned))
      return false;
    const Matrix white = parameters().noise.inverse_root() * parameters().mixing;
    return linalg::pseudo_inverse(white).squaredNorm() / static_cast<double>(k_) > 0.25;
  }

  void approach(const Observations& on, Index most_iterations = 50) {
    anneal(on);
    descend(on, unknowns_, "likelihood", {rough_tolerance(on), 0, most_iterations});
    check_shared_ep();
    prior_samples_ = on.samples.count();
  }

  /// The likelihood is then so flat along the noise that EP's own error tilts it, the more so the
  /// fewer the sources. For few sources the exact E-step is affordable.
  void tell_noise_from_priors() {
    const EStep usual = parameters().approximation.kind;
    const bool enumerates =
        !options_.e_step && !all_.has_gaps() && k_ <= 5 && !any_prior(task_.priors, has_hard_edge);
    if (enumerates) parameters().approximation.kind = EStep::exact;
    approach(all_.subset(200'000), enumerates ? 40 : 15);
    if (enumerates) parameters().approximation.kind = usual;
  }

  void climb() {
    const Index first = std::max<Index>(prepare::start_samples(k_), 3000);
    if (4 * first <= std::min(prior_samples, all_.samples.count())) approach(all_.subset(first));
    approach(all_.subset(std::max(first, prior_samples)));
    if (noise_hides_priors()) {
      tell_noise_from_priors();
      freeze_priors(parameters());
    }
    all_.samples.climb(8 * prior_samples_,
                       [&](const samples::Samples& rung) { approach(all_.on(rung)); });
    freeze_priors(parameters());
    anneal(all_);
    descend(all_, unknowns_, "likelihood", {tolerance_, 1e-13});
  }

  void follow_slides() {
    const Parameters start = parameters();
    monitor_.begin_stage("likelihood, all samples");
    if (options_.optimizer == Optimizer::bfgs) {
      estimate_ = easy_gradient(all_, start, unknowns_, tolerance_, monitor_);
    } else if (options_.optimizer == Optimizer::vb_em) {
      estimate_ = variational_em(all_, start, unknowns_, tolerance_, monitor_);
    } else {
      const bool overrelax = options_.optimizer == Optimizer::adaptive_em;
      estimate_ = expectation_maximization(all_, start, unknowns_, overrelax, tolerance_, monitor_);
    }
  }

  const Observations& all_;
  const Task& task_;
  const Options& options_;
  optimize::Monitor& monitor_;
  Index k_;
  Unknowns unknowns_;
  double tolerance_;
  Random random_;
  Estimate estimate_;
  Index prior_samples_ = 0;
  double noise_level_ = 1e-2;  ///< Of the next stage of annealing, as a share of the signal.
};

}  // namespace

Estimate solve(const Observations& observations, const Task& task, const Options& options,
               optimize::Monitor& monitor) {
  return Search(observations, task, options, monitor).run();
}

}  // namespace orthant::noisy
