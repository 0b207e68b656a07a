#include "methods/noisy/slide_optimizers.hpp"

#include <fmt/format.h>

#include "linalg/dense.hpp"

namespace orthant::noisy {
namespace {

/// Reports the current point, and says how the search ends if it ends here.
std::optional<Termination> check_point(const Likelihood& problem, const optimize::Evaluation& here,
                                       double tolerance, optimize::Monitor& monitor) {
  const double gap = problem.distance(problem.precondition(here.gradient), here.gradient);
  monitor.record({here.value, gap, tolerance, [&] { return problem.unmixing(); }});
  if (gap <= tolerance) return Termination::converged;
  if (!monitor.start_iteration()) return Termination::iteration_limit;
  return std::nullopt;
}

/// The likelihood without its preconditioner. The gap is still measured with it.
class PlainLikelihood : public Likelihood {
 public:
  using Likelihood::Likelihood;

  Vector precondition(const Vector& gradient) const override { return gradient; }
  double boldness(const Vector& step) const override { return step.norm(); }
  double distance(const Vector& /*step*/, const Vector& gradient) const override {
    return Likelihood::distance(Likelihood::precondition(gradient), gradient);
  }
};

/// Removes the columns that are smaller than their own uncertainty, but never the last.
void prune(Parameters& parameters, Relevance& relevance, double channels,
           const optimize::Monitor& monitor) {
  const Vector margin = parameters.mixing.colwise().squaredNorm().transpose() -
                        channels * relevance.row_covariance.diagonal();
  std::vector<Index> alive;
  std::vector<Prior> priors;
  for (Index i = 0; i < margin.size(); ++i) {
    if (margin(i) <= 0 && margin(i) < margin.maxCoeff()) continue;
    alive.push_back(i);
    priors.push_back(parameters.priors[i]);
  }
  if (std::ssize(alive) == margin.size()) return;
  monitor.note(
      fmt::format("the relevance priors prune {} sources to {}", margin.size(), alive.size()));
  parameters.mixing = parameters.mixing(Eigen::indexing::all, alive).eval();
  parameters.priors = priors;
  parameters.approximation.precisions = parameters.approximation.precisions(alive).eval();
  relevance = {relevance.alpha(alive), relevance.row_covariance(alive, alive)};
}

}  // namespace

Estimate expectation_maximization(const Observations& observations, const Parameters& start,
                                  const Unknowns& unknowns, bool overrelax, double tolerance,
                                  optimize::Monitor& monitor) {
  Likelihood problem(observations, start, unknowns);
  std::optional<optimize::Evaluation> here;
  double stretch = 1;
  const auto iterate = [&]() -> std::optional<optimize::Outcome> {
    if (!here) {
      here = problem.try_step({});
    } else {
      const Vector step = problem.em_step();
      optimize::Evaluation there = problem.try_step(stretch * step);
      const bool failed = stretch > 1 && !(there.value <= here->value);
      here = failed ? problem.try_step(step) : std::move(there);
      stretch = overrelax && !failed ? 2 * stretch : 1;
    }
    problem.accept();
    const auto end = check_point(problem, *here, tolerance, monitor);
    return end ? std::optional(optimize::Outcome{*end, here->value}) : std::nullopt;
  };
  const auto state = [&](Archive& archive) {
    problem.state(archive);
    archive(here, stretch);
  };
  const optimize::Outcome outcome =
      monitor.run({state, [&] { return problem.unmixing(); }, iterate});
  return {problem.parameters(), problem.expectations(), outcome};
}

Estimate easy_gradient(const Observations& observations, const Parameters& start,
                       const Unknowns& unknowns, double tolerance, optimize::Monitor& monitor) {
  PlainLikelihood problem(observations, start, unknowns);
  const optimize::Outcome outcome =
      minimize(problem, {.tolerance = tolerance, .plain_bfgs = true}, monitor);
  return {problem.parameters(), problem.expectations(), outcome};
}

Estimate variational_em(const Observations& observations, Parameters start,
                        const Unknowns& unknowns, double tolerance, optimize::Monitor& monitor) {
  const auto count = static_cast<double>(observations.samples.count());
  const auto channels = static_cast<double>(start.mixing.rows() + observations.unseen);
  Parameters parameters = std::move(start);
  const auto update_relevance = [&](const Matrix& moments, const Vector& alpha) {
    const double variance = parameters.noise.covariance()(0, 0);
    const Matrix rows = linalg::inverse(count / variance * moments + Matrix(alpha.asDiagonal()));
    const Vector power =
        parameters.mixing.colwise().squaredNorm().transpose() + channels * rows.diagonal();
    return Relevance{channels * power.cwiseInverse(), rows};
  };
  const Index k = parameters.mixing.cols();
  Relevance relevance = update_relevance(Matrix::Identity(k, k), Vector::Zero(k));
  Expectations expected;
  const auto iterate = [&]() -> std::optional<optimize::Outcome> {
    Likelihood problem(observations, parameters, unknowns, relevance);
    const optimize::Evaluation here = problem.try_step({});
    problem.accept();
    expected = problem.expectations();
    if (const auto end = check_point(problem, here, tolerance, monitor)) {
      // The history holds the variational bound; the result gives the likelihood at A's mean.
      const double value = Likelihood(observations, parameters, unknowns).try_step({}).value;
      return {{*end, value}};
    }
    parameters = problem.moved(problem.em_step());
    relevance = update_relevance(expected.means + expected.covariance, relevance.alpha);
    prune(parameters, relevance, channels, monitor);
    return std::nullopt;
  };
  const auto state = [&](Archive& archive) {
    archive(parameters, expected, relevance.alpha, relevance.row_covariance);
  };
  const optimize::Outcome outcome =
      monitor.run({state, [&] { return linalg::pseudo_inverse(parameters.mixing); }, iterate});
  return {parameters, expected, outcome};
}

}  // namespace orthant::noisy
