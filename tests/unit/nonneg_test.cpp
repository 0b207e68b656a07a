#include "linalg/dense.hpp"
#include "methods/ica/infomax.hpp"
#include "methods/nonneg/edge.hpp"
#include "methods/nonneg/edge_likelihood.hpp"
#include "methods/nonneg/paper_rules.hpp"
#include "samples/profile.hpp"
#include "support.hpp"

namespace orthant::test {
namespace {

/// Exactly white, with zero mean.
Matrix white_values(Index count, Index k) {
  Matrix values = gaussian(count, k, 8);
  values.rowwise() -= values.colwise().mean();
  return linalg::polar_factor(values) * std::sqrt(count);
}

TEST(RotationProblem, GradientMatchesFiniteDifferences) {
  with_samples({world(), 1}, white_values(2000, 5), [](const samples::Samples& all) {
    nonneg::RotationProblem problem(all, {Matrix::Identity(5, 5), Vector::Ones(5)}, Vector::Ones(5),
                                    linalg::polar_factor(gaussian(5, 5, 1)));
    const Vector gradient = problem.try_step({}).gradient;
    const Vector step = 1e-6 * flatten(gaussian(5, 5, 2) - gaussian(5, 5, 2).transpose());
    EXPECT_NEAR((problem.try_step(step).value - problem.try_step(-step).value) / 2,
                gradient.dot(step), 1e-12);
  });
}

TEST(RefinedLikelihoods, GradientsMatchFiniteDifferences) {
  with_samples({world(), 1}, gaussian(2000, 4, 9), [](const samples::Samples& all) {
    const samples::Population population{all, all.moments()};
    const AffineMap outputs{Matrix::Identity(4, 4) + 0.2 * gaussian(4, 4, 1), Vector::Ones(4)};
    const auto check = [](optimize::Problem&& problem) {
      problem.try_step({});
      problem.accept();
      problem.adapt();
      const Vector gradient = problem.try_step({}).gradient;
      const Vector step = 1e-6 * gaussian(gradient.size(), 1, 2);
      EXPECT_NEAR((problem.try_step(step).value - problem.try_step(-step).value) / 2,
                  gradient.dot(step), 1e-11);
    };
    for (const bool learns_floor : {false, true})
      check(nonneg::EdgeLikelihood(all, population.moments,
                                   {outputs, Vector::LinSpaced(4, 2, 9), learns_floor}, {}, false));
    check(ica::InfomaxProblem(population, outputs.matrix));
  });
}

TEST(Profile, GivesTheClosedFormsOfAUniformOutput) {
  with_samples({world(), 1}, Vector::LinSpaced(100'000, 0, 1), [](const samples::Samples& all) {
    const auto profile =
        samples::profiles(all, {Matrix::Ones(1, 1), Vector::Zero(1)}, samples::edge_bins)[0];
    EXPECT_NEAR(profile.quantile(0.3), 0.3, 1e-4);
    const nonneg::Edge edge = nonneg::sharpest_edge(profile, {1000}, -1);
    const double p = edge.share;
    EXPECT_NEAR(p, 0.01, 0.0013);
    EXPECT_NEAR(edge.depth, p * p / 2, 1e-6);
    EXPECT_NEAR(edge.blur, (p / 3 - p * p / 4) * (1 + 3 / std::sqrt(1e5 * p)), 1e-4);
  });
}

TEST(PaperRules, TakeTheStepsOfTheirEquations) {
  const Matrix centred = white_values(1500, 4);
  const Vector mean = Vector::LinSpaced(4, 0.5, 2);
  const Matrix z = centred.transpose().colwise() + mean;
  const auto step_of = [&](Optimizer optimizer, const Matrix& start) {
    Matrix w = start;
    with_samples({alone(), 1}, centred, [&](const auto& all) {
      const Options options{.max_iterations = 1};
      Summary summary;
      optimize::Monitor monitor(options, summary, all);
      const double cost =
          nonneg::follow_rule({optimizer, 0.03, 0}, all, mean, w, monitor).objective;
      EXPECT_NEAR(cost, (z - w.transpose() * (w * z).cwiseMax(0)).squaredNorm() / 3000, 1e-12);
    });
    return w;
  };
  const Matrix w = linalg::polar_factor(gaussian(4, 4, 3));
  const Matrix fy = (w * z).cwiseMin(0) * (w * z).transpose() / 1500;
  const Matrix moved = w - 0.03 * (fy - fy.transpose()) * w;
  EXPECT_LT(largest(step_of(Optimizer::gradient, w) -
                    linalg::symmetric_power(moved * moved.transpose(), -0.5) * moved),
            1e-12);
  const Matrix skewed = w + 0.1 * gaussian(4, 4, 4);
  const Matrix g = (skewed * z).cwiseMax(0);
  EXPECT_LT(largest(step_of(Optimizer::pca, skewed) - skewed -
                    0.03 * g * (z - skewed.transpose() * g).transpose() / 1500),
            1e-12);
}

}  // namespace
}  // namespace orthant::test
