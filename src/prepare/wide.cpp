#include "prepare/wide.hpp"

#include <algorithm>

namespace orthant::prepare {
namespace {

/// Orthonormal columns with the same span; a direction without length becomes an arbitrary one.
Matrix orthonormalize(Matrix columns) {
  for (auto column : columns.colwise()) column.normalize();
  const Matrix gram = columns.transpose() * columns;
  if (linalg::eigensystem(gram).values.minCoeff() < 1e-4) return linalg::svd(columns).left;
  return columns * linalg::symmetric_power(gram, -0.5);
}

}  // namespace

linalg::Eigensystem iterate_subspace(const samples::Samples& scaled, const Coordinates& coordinates,
                                     Index count, Index wanted, std::uint64_t seed,
                                     optimize::Trail trail) {
  const Index d = scaled.rows();
  const auto outputs_of = [&](const Matrix& basis) -> AffineMap {
    const Matrix matrix = basis.transpose() * coordinates.factors.asDiagonal();
    return {matrix, -matrix * coordinates.mean};
  };
  // The outputs have zero mean, on all samples at least, so <y u'> is a covariance.
  const auto multiply = [&](const samples::Samples& samples, const Matrix& basis) -> Matrix {
    const Matrix cross = samples.average(kernels::CrossSums{outputs_of(basis)}).matrix(count, d);
    return coordinates.factors.asDiagonal() * cross.transpose();
  };

  Random random(seed, Random::Purpose::start, 1);
  Matrix basis(d, count);
  std::generate_n(basis.data(), basis.size(), [&] { return random.uniform() - 0.5; });
  {
    const samples::Samples few = scaled.subset(std::max(20 * count, scaled.count() / 17));
    for (int round = 0; round < 2; ++round) basis = orthonormalize(multiply(few, basis));
  }
  constexpr int most_passes = 30;
  int pass = 0;
  const auto iterate = [&] {
    const Matrix image = multiply(scaled, basis);
    const Matrix small = basis.transpose() * image;
    const linalg::Eigensystem ritz = linalg::eigensystem((small + small.transpose()) / 2);
    const Matrix turned = image * ritz.vectors;
    const Matrix residual = turned.leftCols(wanted) - basis * ritz.vectors.leftCols(wanted) *
                                                          ritz.values.head(wanted).asDiagonal();
    basis = orthonormalize(turned);
    // The step just taken shrinks each error further by the ratio of the eigenvalues. What is left
    // should be small beside the noise's own effect on the vector. Vectors in the noise never rest.
    const double floor = std::max(ritz.values(count - 1), 1e-12 * ritz.values(0));
    const Eigen::ArrayXd ratio = floor / ritz.values.head(wanted).array().max(floor);
    const Eigen::ArrayXd error =
        residual.colwise().norm().transpose().array() * ratio.square() / floor;
    const double spread =
        std::sqrt(static_cast<double>(d) / static_cast<double>(scaled.count() + d));
    const bool rests =
        (error < 0.02 * spread * ratio.sqrt() + 1e-6 || ratio > (pass >= 3 ? 0.7 : 2)).all();
    return !rests && ++pass < most_passes;
  };
  trail.run({[&](Archive& archive) { archive(basis, pass); }, [&] { return basis; }, iterate});
  // In float64, so that the coordinates come out exactly white.
  const linalg::Eigensystem ritz = linalg::eigensystem(
      samples::read_moments(scaled.average(kernels::MomentSums{outputs_of(basis)}), count)
          .covariance);
  return {ritz.values, basis * ritz.vectors};
}

}  // namespace orthant::prepare
