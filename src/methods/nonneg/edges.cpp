#include "methods/nonneg/edges.hpp"

#include <algorithm>
#include <cmath>

#include "base/statistics.hpp"
#include "linalg/dense.hpp"

namespace orthant::nonneg {
namespace {

constexpr double far_away = -1e6;

/// A long tail is no edge, and has no outliers by this measure.
double bound_if_edge(const Profile& profile) {
  return profile.quantile(0.02) - profile.quantile(0.005) < 0.3 ? outlier_bound(profile) : far_away;
}

/// Per column, the sign that makes it all but non-negative, or else 0. All are 0 unless that suits
/// the matrix as a whole, since some columns of a signed one have one sign by chance.
Vector non_negative_signs(const Matrix& columns) {
  // Of the matrix's squared length; noise and dependent sources leave some on the wrong
  // side.
  constexpr double most_astray = 0.1;
  if (columns.rows() == 0) return Vector::Zero(columns.cols());
  const Eigen::ArrayXd positive =
      columns.colwise().normalized().cwiseMax(0).colwise().squaredNorm();
  const Eigen::ArrayXd astray = positive.min(1 - positive);
  const Vector powers = columns.colwise().squaredNorm();
  if (!(powers.dot(astray.matrix()) < most_astray * powers.sum()))
    return Vector::Zero(columns.cols());
  return (astray < 2 * most_astray).select((positive - 0.5).sign(), 0);
}

}  // namespace

Edges::Edges(const samples::Population& population, const Matrix& unmixing)
    : outputs(AffineMap{unmixing, {}}.standardized(population.moments)),
      profiles(samples::profiles(population.samples, outputs, samples::even_bins)) {
  const Index k = outputs.outputs();
  const EdgeLimits limits{least_edge_samples(k, profiles[0].count())};
  Vector signs = Vector::Ones(k);
  Vector positions(k);
  Vector bounds(k);
  Vector ceilings(k);
  Vector rare_shares(k);
  for (Index i = 0; i < k; ++i) {
    Profile other = profiles[i].mirrored();
    RareEnds rare(profiles[i]);
    Edge edge =
        sharpest_edge(profiles[i], limits, rare.below ? far_away : outlier_bound(profiles[i]));
    const Edge upper = sharpest_edge(other, limits, rare.above ? far_away : outlier_bound(other));
    if (rare.below != rare.above ? rare.below : upper.blur < edge.blur) {
      std::swap(profiles[i], other);
      std::swap(rare.below, rare.above);
      signs(i) = -1;
      edge = upper;
    }
    positions(i) = edge.position;
    bounds(i) = rare.below ? far_away : outlier_bound(profiles[i]);
    ceilings(i) = -bound_if_edge(other);
    rare_shares(i) = rare.above ? other.share_below(outlier_bound(other)) : 0;
  }
  outputs = outputs.scaled(signs);
  outliers = {AffineMap{outputs.matrix, outputs.bias - bounds}, kernels::Rule::Test::any_negative,
              to_list(ceilings - bounds)};
  // A rare source is so large where it is active that the least error in the unmixing takes the
  // other outputs past their edges. The rule would pick all its samples, so it is left to pick
  // none.
  if (!rare_shares.isZero(0))
    outliers = {AffineMap{Matrix::Zero(1, unmixing.cols()), Vector::Ones(1)}};

  // A second look, with bins that are finest where the edges are.
  outputs.bias -= positions;
  const std::vector<Profile> close =
      samples::profiles(population.samples, outputs, samples::edge_bins);
  for (Index i = 0; i < k; ++i) {
    lower.push_back(sharpest_edge(close[i], limits, bounds(i) - positions(i)));
    outputs.bias(i) -= lower[i].position;
    lower[i].position += positions(i);
    lower[i].rare_share = rare_shares(i);
  }
}

double Edges::score() const {
  double sum = 0;
  for (const Edge& edge : lower) sum += std::log(edge.blur + 1 / profiles[0].count());
  return sum / static_cast<double>(lower.size());
}

double Edges::least_blur() const {
  return std::min_element(lower.begin(), lower.end(),
                          [](const Edge& a, const Edge& b) { return a.blur < b.blur; })
      ->blur;
}

bool Edges::look_non_negative() const {
  const auto sharp =
      std::count_if(lower.begin(), lower.end(), [](const Edge& e) { return e.blur < 0.5; });
  // The shorter reach from the median, in interquartile ranges: 2.13 for a Gaussian.
  std::vector<double> reaches;
  for (const Profile& profile : profiles) {
    const double middle = profile.quantile(0.5);
    reaches.push_back(std::min(middle - profile.quantile(0.002), profile.quantile(0.998) - middle) /
                      (profile.quantile(0.75) - profile.quantile(0.25)));
  }
  return 4 * sharp >= std::ssize(lower) || median(reaches) < 1.9;
}

Matrix way_to_channels(const prepare::Frame& frame, const Matrix& inverse) {
  // Of the channels' variance: noise about zero, as after a dark frame is taken off, has less.
  constexpr double most_negative = 0.01;
  const Vector units =
      reciprocals(frame.channels.deviation).cwiseProduct(frame.channels.weights.cwiseSign());
  const Matrix values = frame.excerpt * units.asDiagonal();
  const bool is_non_negative =
      values.cwiseMin(0).squaredNorm() < most_negative * static_cast<double>(values.size());
  return is_non_negative ? Matrix(units.asDiagonal() * inverse) : Matrix(0, inverse.cols());
}

AffineMap ground(const Edges& edges, const Moments& moments, const Vector& zero,
                 const Matrix& to_channels) {
  const Index k = edges.outputs.outputs();
  const Vector means = edges.outputs.matrix * (moments.mean - zero);
  // The data's zero is a true one if every output lies on one side of it, and most begin near it.
  bool is_one_sided = true;
  std::vector<double> gaps;
  for (Index i = 0; i < k; ++i) {
    const Profile profile = means(i) < 0 ? edges.profiles[i].mirrored() : edges.profiles[i];
    is_one_sided = is_one_sided && profile.share_below(-std::abs(means(i))) < 0.1;
    gaps.push_back(std::abs(means(i)) + profile.quantile(0.002));
  }
  const bool trusts_zero = is_one_sided && median(gaps) < 2;
  const Vector by_column =
      non_negative_signs(to_channels * linalg::pseudo_inverse(edges.outputs.matrix));

  Vector signs(k);
  Vector floors(k);  // about the mean
  bool keeps_zero = true;
  bool is_above_zero = trusts_zero;
  for (Index i = 0; i < k; ++i) {
    const Edge& edge = edges.lower[i];
    const double skewness = edges.profiles[i].skewness();
    const bool skew_decides = !trusts_zero && std::abs(skewness) > 0.7;
    signs(i) = (skew_decides ? skewness : means(i)) < 0 ? -1 : 1;
    if (edge.is_rare()) signs(i) = 1;  // its mean is too small to have a sign of its own
    if (by_column(i) != 0) signs(i) = by_column(i);
    is_above_zero = is_above_zero && (signs(i) * means(i) >= 0 || edge.is_rare());
    const bool has_edge = signs(i) > 0 && edge.blur < 1;
    const double width = has_edge ? edge.depth / edge.share : 0.1;
    floors(i) = has_edge ? edge.position - width
                         : signs(i) * edges.profiles[i].quantile(signs(i) > 0 ? 0.01 : 0.99);
    keeps_zero = keeps_zero && signs(i) * means(i) + floors(i) > -(4 * width + 0.05);
  }
  const Matrix unmixing = signs.asDiagonal() * edges.outputs.matrix;
  if (keeps_zero || is_above_zero) return {unmixing, -unmixing * zero};
  return {unmixing, -unmixing * moments.mean - floors};
}

}  // namespace orthant::nonneg
