#include "nonneg/nonneg.hpp"

#include <algorithm>

#include "ica/fastica.hpp"
#include "linalg/dense.hpp"
#include "nonneg/cost.hpp"
#include "nonneg/paper_rules.hpp"

namespace orthant::nonneg {
namespace {

constexpr double default_tolerance = 1e-6;

/// Independent outputs near `rotation`, each with the sign that makes its mean positive.
Matrix independent_start(const samples::Samples& samples, const Vector& mean, Matrix rotation) {
  rotation = ica::rough_rotation(samples, Matrix::Identity(mean.size(), mean.size()), rotation);
  const Vector output_mean = rotation * mean;
  for (Index i = 0; i < mean.size(); ++i) rotation.row(i) *= output_mean(i) < 0 ? -1 : 1;
  return rotation;
}

/// Stops once the next step is well within the samples' own sampling error.
optimize::Settings rough(const samples::Samples& samples, double tolerance) {
  const double sampling_error = 1 / std::sqrt(static_cast<double>(samples.count()));
  return {std::max(tolerance, 0.1 * sampling_error), 0, 100};
}

Solution descend(const samples::Samples& samples, const Vector& mean, const Matrix& start,
                 const optimize::Settings& settings, optimize::Monitor& monitor) {
  RotationProblem problem(samples, mean, start);
  monitor.begin_stage("rotation, " + samples.description());
  const optimize::Outcome outcome = minimize(problem, settings, monitor);
  return {problem.unmixing(), outcome};
}

/// The cost has false resting points, where a source is flipped and lifted above zero by a little
/// of the others' means. FastICA removes that little, and the source's mean then shows the flip.
Solution descend_and_check(const samples::Samples& samples, const Vector& mean, const Matrix& start,
                           const optimize::Settings& settings, optimize::Monitor& monitor) {
  Solution found = descend(samples, mean, start, settings, monitor);
  const Matrix righted = independent_start(samples, mean, found.unmixing);
  const Matrix overlap = righted * found.unmixing.transpose();
  if (overlap.minCoeff() > -0.8) return found;
  const Solution other = descend(samples, mean, righted, settings, monitor);
  return other.outcome.objective < found.outcome.objective ? other : found;
}

Solution solve_by_lbfgs(const samples::Samples& samples, const Vector& mean, Matrix rotation,
                        double tolerance, optimize::Monitor& monitor) {
  auto* search = descend_and_check;
  samples.climb(ica::start_samples(mean.size()), [&](const samples::Samples& rung) {
    if (rung.is_all() && search == descend) return;
    rotation = std::exchange(search, descend)(rung, mean, rotation, rough(rung, tolerance), monitor)
                   .unmixing;
  });
  return descend(samples, mean, rotation, {tolerance, samples.epsilon()}, monitor);
}

}  // namespace

Solution solve(const samples::Samples& samples, const Vector& mean,
               const std::optional<Matrix>& start, const Options& options,
               optimize::Monitor& monitor) {
  const Index k = mean.size();
  const double tolerance = options.tolerance.value_or(default_tolerance);
  parallel::Random random(options.seed, parallel::Random::Purpose::start);
  Matrix rotation = start ? *start
                          : independent_start(samples.subset(ica::start_samples(k)), mean,
                                              linalg::random_orthogonal(k, k, random));
  if (options.optimizer == Optimizer::lbfgs)
    return solve_by_lbfgs(samples, mean, rotation, tolerance, monitor);
  const optimize::Outcome outcome =
      follow_rule({options.optimizer, options.step, tolerance}, samples, mean, rotation, monitor);
  return {rotation, outcome};
}

}  // namespace orthant::nonneg
