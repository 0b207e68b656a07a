#include "ica/ica.hpp"

#include "ica/fastica.hpp"
#include "ica/infomax.hpp"
#include "linalg/dense.hpp"

namespace orthant::ica {
namespace {

double sampling_error(const samples::Samples& samples) {
  return 1 / std::sqrt(static_cast<double>(samples.count()));
}

Solution descend(const samples::Population& population, const Matrix& start,
                 const optimize::Settings& settings, optimize::Monitor& monitor) {
  monitor.begin_stage("likelihood, " + population.samples.description());
  InfomaxProblem problem(population, start);
  const optimize::Outcome outcome = minimize(problem, settings, monitor);
  return {problem.unmixing(), outcome};
}

/// Sub-Gaussian sources, such as mains hum, can hide among nearly Gaussian outputs: mixtures of
/// them lean the other way, and rest there. So also try the weakest outputs as sub-Gaussian.
Matrix descend_and_seek(const samples::Population& population, const Matrix& start,
                        const optimize::Settings& settings, optimize::Monitor& monitor) {
  monitor.begin_stage("likelihood, " + population.samples.description());
  InfomaxProblem problem(population, start);
  const double objective = minimize(problem, settings, monitor).objective;
  Matrix found = problem.unmixing();
  if (!problem.force_sub_gaussian(start.rows() / 6)) return found;
  minimize(problem, settings, monitor);
  const Solution other = descend(population, problem.unmixing(), settings, monitor);
  return other.outcome.objective < objective ? other.unmixing : found;
}

}  // namespace

Solution solve(const samples::Population& all, Index k, const std::optional<Matrix>& start,
               const Options& options, optimize::Monitor& monitor) {
  const Matrix first_rows = Matrix::Identity(k, all.samples.rows());
  const samples::Population first = all.on(all.samples.subset(start_samples(k)));
  parallel::Random random(options.seed, parallel::Random::Purpose::start);
  Matrix rotation =
      start ? *start : rough_rotation(first, first_rows, linalg::random_orthogonal(k, k, random));
  const double tolerance = options.tolerance.value_or(
      sampling_error(all.samples) * optimize::share_of_sampling_error(all.samples.count(), k));

  if (options.optimizer == Optimizer::fastica) {
    const optimize::Outcome outcome = fastica(all, rotation, tolerance, monitor);
    return {rotation, outcome};
  }
  Matrix unmixing = rotation * first_rows;
  const auto rough = [&](const samples::Samples& rung) -> optimize::Settings {
    return {std::max(tolerance, 0.5 * sampling_error(rung)), 0, 50};
  };
  bool is_first = true;
  all.samples.climb(4 * start_samples(k), [&](const samples::Samples& rung) {
    if (std::exchange(is_first, false)) {
      unmixing = descend_and_seek(all.on(rung), unmixing, rough(rung), monitor);
    } else if (!rung.is_all()) {
      unmixing = descend(all.on(rung), unmixing, rough(rung), monitor).unmixing;
    }
  });
  return descend(all, unmixing, {tolerance, all.samples.epsilon()}, monitor);
}

}  // namespace orthant::ica
