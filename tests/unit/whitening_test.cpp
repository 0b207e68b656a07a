#include "prepare/whitening.hpp"

#include "linalg/block_cyclic.hpp"
#include "linalg/dense.hpp"
#include "support.hpp"

namespace orthant::test {
namespace {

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

#if ORTHANT_WITH_SCALAPACK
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

TEST(BlockCyclicMatrix, GathersMoreEigenvectorsThanOnePanelHolds) {
  constexpr Index size = 2100;
  linalg::BlockCyclicMatrix matrix(world(), size, 1);
  const Vector direction = gaussian(size, 1, 1).normalized();
  matrix.add_outer_products(direction);
  const linalg::Eigensystem found = matrix.leading(size);
  if (!world().is_root()) return;
  EXPECT_NEAR(std::abs(found.vectors.col(0).dot(direction)), 1, 1e-10);
  const Vector probe = gaussian(size, 1, 2);
  EXPECT_LT(largest(found.vectors * (found.vectors.transpose() * probe) - probe), 1e-9);
}
#endif

}  // namespace
}  // namespace orthant::test
