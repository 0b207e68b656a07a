#include "methods/ica/ica.hpp"

#include "linalg/dense.hpp"
#include "methods/ica/infomax.hpp"
#include "optimize/stall.hpp"
#include "prepare/fastica.hpp"

namespace orthant::ica {
namespace {

double sampling_error(const samples::Samples& samples) {
  return 1 / std::sqrt(static_cast<double>(samples.count()));
}

/// FastICA to a tolerance, as an optimiser in its own right.
optimize::Outcome fastica(const samples::Population& population, Matrix& rotation, double tolerance,
                          optimize::Monitor& monitor) {
  prepare::FastIca iteration(population, Matrix::Identity(rotation.rows(), rotation.rows()),
                             rotation);
  monitor.begin_stage("FastICA, " + population.samples.description());
  double least_turn = std::numeric_limits<double>::infinity();
  // The full step can circle a fixed point for ever, so shorten it when it stops gaining.
  double stride = 1;
  int idle = 0;
  optimize::RoundingStall stall(30 * population.samples.epsilon());
  const auto iterate = [&]() -> std::optional<optimize::Outcome> {
    const bool may_go_on = monitor.start_iteration();
    const double turn = iteration.step(stride);
    const double objective = -iteration.contrast();
    monitor.record({objective, turn, tolerance, [&] { return iteration.rotation(); }});
    idle = turn < least_turn ? 0 : idle + 1;
    least_turn = std::min(least_turn, turn);
    if (idle >= 30) stride = 0.5;
    if (turn <= tolerance) return {{Termination::converged, objective}};
    if (stall.after(turn)) return {{Termination::stalled, objective}};
    if (!may_go_on) return {{Termination::iteration_limit, objective}};
    return std::nullopt;
  };
  const optimize::Outcome outcome = monitor.run({[&](Archive& archive) {
                                                   iteration.state(archive);
                                                   archive(least_turn, stride, idle, stall);
                                                 },
                                                 [&] { return iteration.rotation(); }, iterate});
  rotation = iteration.rotation();
  return outcome;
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
  const samples::Population first = all.subset(prepare::start_samples(k));
  Random random(options.seed, Random::Purpose::start);
  Matrix rotation =
      start ? *start
            : prepare::rough_rotation(first, first_rows, linalg::random_orthogonal(k, k, random));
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
  const auto approach = [&](const samples::Population& rung) {
    unmixing = std::exchange(is_first, false)
                   ? descend_and_seek(rung, unmixing, rough(rung.samples), monitor)
                   : descend(rung, unmixing, rough(rung.samples), monitor).unmixing;
  };
  all.climb(4 * prepare::start_samples(k), approach);
  if (is_first) approach(all);
  return descend(all, unmixing, {tolerance, all.samples.epsilon()}, monitor);
}

}  // namespace orthant::ica
