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
  rotation = ica::rough_rotation(samples, rotation);
  const Vector output_mean = rotation * mean;
  for (Index i = 0; i < mean.size(); ++i) rotation.row(i) *= output_mean(i) < 0 ? -1 : 1;
  return rotation;
}

struct Descent {
  Solution solution;
  Vector output_costs;
};

Descent descend(const samples::Samples& samples, const Vector& mean, const Matrix& start,
                double tolerance, optimize::Monitor& monitor) {
  // On a subset, stop once the next step is well within the subset's own sampling error.
  const double sampling_error = 1 / std::sqrt(static_cast<double>(samples.count()));
  const optimize::Settings rough{std::max(tolerance, 0.03 * sampling_error), 100};
  RotationProblem problem(samples, mean, start);
  monitor.begin_stage("rotation, " + samples.description());
  const optimize::Outcome outcome =
      minimize(problem, samples.is_all() ? optimize::Settings{tolerance} : rough, monitor);
  return {{problem.unmixing(), outcome}, problem.output_costs()};
}

/// The cost has false resting points, where a source is flipped and lifted above zero by a little
/// of the others' means. Its cost then towers over theirs.
bool looks_false(Vector costs) {
  std::sort(costs.begin(), costs.end());
  return costs(costs.size() - 1) > 1e-4 + 4 * costs(costs.size() / 4);
}

Solution solve_by_lbfgs(const samples::Samples& samples, const Vector& mean, Matrix rotation,
                        bool is_independent, double tolerance, optimize::Monitor& monitor) {
  Solution best{std::move(rotation), {}};
  bool is_first = true;
  samples.climb(ica::start_samples(mean.size()), [&](const samples::Samples& rung) {
    const bool may_restart = std::exchange(is_first, false) && !is_independent;
    const Descent descent = descend(rung, mean, best.unmixing, tolerance, monitor);
    best = descent.solution;
    if (!may_restart || !looks_false(descent.output_costs)) return;
    const Matrix righted = independent_start(rung, mean, best.unmixing);
    const Solution other = descend(rung, mean, righted, tolerance, monitor).solution;
    if (other.outcome.objective < best.outcome.objective) best = other;
  });
  return best;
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
    return solve_by_lbfgs(samples, mean, rotation, false, tolerance, monitor);
  const optimize::Outcome outcome =
      follow_rule({options.optimizer, options.step, tolerance}, samples, mean, rotation, monitor);
  return {rotation, outcome};
}

}  // namespace orthant::nonneg
