#include "methods/abundances.hpp"

#include "linalg/dense.hpp"
#include "mixture/bounds.hpp"

namespace orthant::methods {
namespace {

/// They fix a mean to a few percent of the samples' scatter.
constexpr Index examined_samples = 2000;

/// The sources as a linear function of the stored samples. A posterior mean is not, and shrinks.
AffineMap linear_sources(const Separation& separation, const Matrix& projection,
                         const Vector& mean) {
  if (const auto* map = std::get_if<AffineMap>(&separation.readout)) return *map;
  const Matrix unmixing = mixture::unmixing_of(projection * to_matrix(separation.model.mixing));
  AffineMap map{Matrix::Zero(unmixing.rows(), separation.fitted.rows()),
                unmixing * projection * (mean - to_vector(separation.model.offset))};
  map.matrix.leftCols(unmixing.cols()) = unmixing;
  return map;
}

/// The samples in which the sources are active whose variance lies mostly outside `drawn`.
/// @param sources Of unit variance.
Matrix rare_samples(const samples::Samples& all, const AffineMap& sources, const Matrix& drawn) {
  // In deviations. If a source is active in one sample of a hundred, it is there about twice this.
  constexpr double active = 5;
  constexpr double least_variance_seen = 0.5;
  const Vector variances = (drawn.rowwise() - drawn.colwise().mean()).cwiseAbs2().colwise().mean();
  std::vector<Index> rare;
  for (Index i = 0; i < variances.size(); ++i)
    if (variances(i) < least_variance_seen) rare.push_back(i);
  if (rare.empty() || drawn.rows() == all.count()) return Matrix(0, all.rows());
  const AffineMap below{-sources.matrix(rare, Eigen::indexing::all),
                        active - sources.bias(rare).array()};
  return all.gather({Vector::Ones(all.rows()), all.rows()}, examined_samples, kernels::Rule{below});
}

}  // namespace

Vector pure_amounts(const Matrix& sources) {
  // A round takes off about a third of the error. Scenes' pure samples vary by more than this.
  constexpr int most_rounds = 100;
  constexpr double settled = 1e-4;
  // Of a pure sample's amount: shade leaves more.
  constexpr double faint = 0.5;
  const Eigen::ArrayXXd present = sources.cwiseMax(0);
  // Exact for a source that is either absent or pure.
  Eigen::ArrayXd amounts = present.square().colwise().sum() / present.colwise().sum();
  amounts = (amounts > 0).select(amounts, 1);
  for (int round = 0; round < most_rounds; ++round) {
    const Vector units = amounts.inverse();
    // Noise cancels in the sum, unless it is clipped.
    const Eigen::ArrayXd sums = sources * units;
    const Eigen::ArrayXd inverse_totals =
        (sums > 0).select(1 / (present.matrix() * units).array(), 0);
    const Eigen::ArrayXd log_sums = (sums > 0).select(sums, 1).log();
    double largest_change = 0;
    for (Index i = 0; i < amounts.size(); ++i) {
      // Faint samples count by their square, so that the noise of empty ones does not; and all by
      // the eighth power of their purity, which halves at 92%.
      const Eigen::ArrayXd own = present.col(i) * units(i);
      const Eigen::ArrayXd weights =
          own.min(faint).square() * (own * inverse_totals).square().square().square();
      if (!(weights.sum() > 0)) continue;
      const double change = (weights * log_sums).sum() / weights.sum();
      amounts(i) *= std::exp(change);
      largest_change = std::max(largest_change, std::abs(change));
    }
    if (largest_change < settled) break;
  }
  return amounts;
}

Vector find_endmembers(Separation& separation, const Matrix& projection, const Vector& mean,
                       Index known_columns) {
  const Matrix mixing = to_matrix(separation.model.mixing);
  const AffineMap sources = linear_sources(separation, projection, mean);
  const Matrix drawn = sources.of_rows(separation.fitted.subset(examined_samples).gather());
  Vector amounts = Vector::Ones(mixing.cols());
  if (known_columns < mixing.cols()) {
    const Vector units = separation.units();
    const Matrix rare = sources.of_rows(
        rare_samples(separation.fitted, sources.scaled(units), drawn * units.asDiagonal()));
    Matrix both(drawn.rows() + rare.rows(), drawn.cols());
    both.topRows(drawn.rows()) = drawn;
    both.bottomRows(rare.rows()) = rare;
    amounts = pure_amounts(both);
    amounts.head(known_columns).setOnes();
  }
  separation.model.endmembers = to_table(mixing * amounts.asDiagonal());
  return drawn * amounts.cwiseInverse();
}

Application abundance_application(const Model& model, Abundances kind) {
  // With weights of unit length, a residual's length is its weighted root mean square.
  const Vector weights = to_vector(model.channel_weights).stableNormalized();
  const linalg::Svd parts = linalg::svd(weights.asDiagonal() * to_matrix(model.endmembers));
  samples::Projection projection({model.offset, to_list(weights)});
  projection.map = linear_map(parts.left.transpose());
  projection.needs_float64 = projection.adds_length = true;
  return {std::move(projection),
          kernels::Amounts{
              to_table(parts.left.transpose() * weights.asDiagonal() * to_matrix(model.endmembers)),
              kind == Abundances::fractions}};
}

}  // namespace orthant::methods
