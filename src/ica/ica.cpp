#include "ica/ica.hpp"

#include "ica/fastica.hpp"
#include "ica/infomax.hpp"
#include "linalg/dense.hpp"

namespace orthant::ica {
namespace {

double sampling_error(const samples::Samples& samples) {
  return 1 / std::sqrt(static_cast<double>(samples.count()));
}

class InfomaxSearch {
 public:
  InfomaxSearch(const samples::Population& first, const Matrix& start, optimize::Monitor& monitor)
      : monitor_(monitor) {
    InfomaxProblem probe(first, start, Vector::Ones(start.rows()));
    probe.try_step({});
    probe.accept();
    signs_ = probe.stable_signs();
    solution_.unmixing = scales_for(signs_).asDiagonal() * start;
  }

  /// Minimises, and again whenever a source has changed its kind. A source so near Gaussian that it
  /// keeps changing is then left as it is.
  void descend(const samples::Population& population, const optimize::Settings& settings) {
    monitor_.begin_stage("likelihood, " + population.samples.description());
    for (int round = 0; round < 5; ++round) {
      InfomaxProblem problem(population, solution_.unmixing, signs_);
      const optimize::Outcome outcome = minimize(problem, settings, monitor_);
      solution_ = {problem.unmixing(), outcome};
      const Vector signs = problem.stable_signs();
      if (signs == signs_) break;
      solution_.unmixing =
          scales_for(signs).cwiseQuotient(scales_for(signs_)).asDiagonal() * solution_.unmixing;
      signs_ = signs;
    }
  }

  const Solution& solution() const { return solution_; }

 private:
  /// About the deviation that each density gives its output.
  static Vector scales_for(const Vector& signs) { return 1.1 - 0.3 * signs.array(); }

  optimize::Monitor& monitor_;
  Vector signs_;
  Solution solution_;
};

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
  InfomaxSearch search(first, rotation * first_rows, monitor);
  const auto roughly = [&](const samples::Population& rung) {
    search.descend(rung, {std::max(tolerance, sampling_error(rung.samples)), 0, 50});
  };
  roughly(first);
  all.samples.climb(8 * start_samples(k), [&](const samples::Samples& rung) {
    if (!rung.is_all()) roughly(all.on(rung));
  });
  search.descend(all, {tolerance, all.samples.epsilon()});
  return search.solution();
}

}  // namespace orthant::ica
