#include "metrics/metrics.hpp"

#include "support.hpp"

namespace orthant::test {
namespace {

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
