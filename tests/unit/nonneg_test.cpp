#include <numeric>

#include "linalg/block_cyclic.hpp"
#include "linalg/dense.hpp"
#include "methods/ica/infomax.hpp"
#include "methods/nonneg/edge_likelihood.hpp"
#include "methods/nonneg/paper_rules.hpp"
#include "metrics/metrics.hpp"
#include "prepare/whitening.hpp"
#include "samples/profile.hpp"
#include "support.hpp"

namespace orthant::test {
namespace {

optimize::Monitor silent_monitor(Index iterations) {
  return {iterations, {[](const auto&, const auto&) {}, [](const auto&) {}}};
}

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
    const nonneg::Edge edge = profile.sharpest_edge({1000}, -1);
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
      optimize::Monitor monitor = silent_monitor(1);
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

TEST(Whitening, IsTheSymmetricRootAndSurvivesAnyUnits) {
  const Matrix root = gaussian(5, 5, 6);
  const Matrix covariance = root * root.transpose();
  for (const double ratio : {1.0, 1e8}) {
    Vector units = Vector::Ones(5);
    units.head(2) *= ratio;
    const prepare::Channels channels{units,
                                     units.cwiseProduct(covariance.diagonal().cwiseSqrt()),
                                     covariance,
                                     {},
                                     Vector::Ones(5)};
    const prepare::Span span = prepare::find_span(channels);
    EXPECT_EQ(span.rank(), 5);
    for (const Index k : {3, 5}) {
      const auto whitening = prepare::whiten(span, principal_axes(span, channels), channels, k);
      const Matrix v = whitening.matrix * units.asDiagonal();
      EXPECT_LT(largest(v * covariance * v.transpose() - Matrix::Identity(k, k)), 1e-10);
      if (k < 5 || ratio > 1) continue;
      EXPECT_LT(largest(v - linalg::symmetric_power(covariance, -0.5)), 1e-10);
    }
  }
}

TEST(BlockCyclicMatrix, GivesEachRankItsShareAndTheRootTheEigenvectors) {
  constexpr Index size = 400;
  const Matrix all = gaussian(size, 30 * world().size(), 1);
  linalg::BlockCyclicMatrix matrix(world(), size, 30);
  EXPECT_LT(matrix.local_size(), 1.15 * size * size / world().size());
  matrix.add_outer_products(all.middleCols(30 * world().rank(), 30));
  const linalg::Eigensystem found = matrix.leading(7);
  if (!world().is_root()) return;
  const Matrix product = all * all.transpose();
  EXPECT_LT(largest(found.values - linalg::eigensystem(product).values.head(7)), 1e-10);
  EXPECT_LT(largest(product * found.vectors - found.vectors * found.values.asDiagonal()), 1e-10);
}

TEST(Metrics, GiveThePapersFiguresForItsMatrix) {
  Matrix wva(4, 4);  // equation 5.6, printed to three decimals
  wva << 1.002, 0.015, -0.040, 0.026, -0.099, 0.067, -0.111, 1.007, -0.016, 1.009, -0.089, 0.018,
      0.004, -0.056, 1.021, -0.058;
  EXPECT_NEAR(metrics::orthogonality_error(wva), 8.88e-3, 1e-4);
  EXPECT_NEAR(metrics::permutation_error(wva), 1.07e-2, 1e-4);
  EXPECT_EQ(metrics::amari_distance(Matrix::Ones(4, 4)), 1);
  EXPECT_EQ(metrics::amari_distance(-3 * Matrix::Identity(4, 4).rowwise().reverse()), 0);
}

TEST(Matching, EqualsTheBestOfAllPermutations) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Matrix similarity = gaussian(6, 5, seed);
    const auto total = [&](const std::vector<Index>& rows) {
      double sum = 0;
      for (Index j = 0; j < 5; ++j) sum += std::abs(similarity(rows[j], j));
      return sum;
    };
    std::vector<Index> rows{0, 1, 2, 3, 4, 5};
    double best = 0;
    do {
      best = std::max(best, total(rows));
    } while (std::next_permutation(rows.begin(), rows.end()));
    EXPECT_EQ(total(metrics::best_matching(similarity)), best);
  }
}

}  // namespace
}  // namespace orthant::test
