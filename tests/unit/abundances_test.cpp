#include "methods/abundances.hpp"

#include "support.hpp"

namespace orthant::test {
namespace {

Matrix fractions(Index samples, Index k, std::uint64_t seed) {
  const Eigen::ArrayXXd amounts = exponentials(samples, k, seed);
  return amounts.colwise() / amounts.rowwise().sum();
}

TEST(PureAmounts, MakeFractionsSumToOneThoughNoneIsPure) {
  for (const Index k : {2, 5, 12}) {
    const Vector sizes = exponentials(k, 1, 1).array() + 0.1;
    const Vector found = methods::pure_amounts(fractions(2000, k, k) * sizes.asDiagonal());
    EXPECT_LT(largest(found.cwiseQuotient(sizes).array() - 1), 2e-3);
  }
}

TEST(PureAmounts, AreNotThoseOfTheNoiseInEmptySamples) {
  Matrix sources = 0.01 * gaussian(3000, 3, 0);
  for (Index i = 0; i < 3; ++i)
    sources.col(i).segment(100 * i, 100).array() += static_cast<double>(i + 1);
  EXPECT_LT(largest(methods::pure_amounts(sources) - Vector::LinSpaced(3, 1, 3)), 0.02);
}

TEST(Abundances, FollowTheSourcesInEachBatch) {
  constexpr Index count = 3000;
  constexpr Index k = 3;
  const Matrix shares = fractions(count, k, 0);
  const Matrix spectra = exponentials(10, k, 1);
  const Matrix x = shares * spectra.transpose();
  Result result;
  const Matrix rows = collect(count, 2 * k + 1, [&](Output output) {
    output.abundances = Abundances::fractions;
    result = fit(world().communicator(), input_of(x),
                 {.fixed_columns = to_table(spectra), .column_names = {"a", "b", "c"}}, output);
  });
  EXPECT_LT(largest(rows.leftCols(k) - shares), 1e-5);
  EXPECT_LT(largest(rows.middleCols(k, k) - shares), 1e-6);
  EXPECT_LT(largest(rows.rightCols(1)), 1e-6);
  EXPECT_LT(result.summary.figures.at("lack_of_fit"), 1e-6);
  EXPECT_EQ(result.model.source_names, (std::vector<std::string>{"a", "b", "c"}));
}

}  // namespace
}  // namespace orthant::test
