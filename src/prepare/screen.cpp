#include "prepare/screen.hpp"

#include <algorithm>
#include <map>

#include "base/statistics.hpp"
#include "linalg/dense.hpp"
#include "samples/profile.hpp"

namespace orthant::prepare {
namespace {

/// A channel saturates if its largest value is far commoner than those just below it.
std::optional<kernels::Rule> saturation_rule(const Matrix& values) {
  std::vector<Index> saturated;
  std::vector<double> bounds;
  for (Index j = 0; j < values.cols(); ++j) {
    const auto column = values.col(j).array();
    const double top = column.maxCoeff();
    const Index ties = (column == top).count();
    if (ties < 5 || 5 * ties > values.rows()) continue;
    const double next = (column < top).select(column, column.minCoeff()).maxCoeff();
    if (ties < 3 * (column == next).count()) continue;
    saturated.push_back(j);
    bounds.push_back((top + next) / 2);
  }
  if (saturated.empty()) return std::nullopt;
  Matrix picker = Matrix::Zero(std::ssize(saturated), values.cols());
  for (Index i = 0; i < picker.rows(); ++i) picker(i, saturated[i]) = -1;
  return kernels::Rule{AffineMap{picker, to_vector(bounds)}};
}

/// Outputs whose length is the Mahalanobis distance; with too few samples for that, each channel
/// counts alone. The ridge keeps directions without variance from magnifying rounding.
AffineMap distance_map(const Matrix& values) {
  const Vector mean = values.colwise().mean();
  const Matrix centred = values.rowwise() - mean.transpose();
  const auto count = static_cast<double>(values.rows());
  const Vector scale =
      (centred.colwise().squaredNorm().transpose() / count).unaryExpr([](double v) {
        return v > 1e-24 ? 1 / std::sqrt(v) : 0;
      });
  Matrix matrix = scale.asDiagonal();
  if (values.rows() >= 10 * values.cols()) {
    const Matrix covariance = centred.transpose() * centred / count;
    const Matrix ridge = 1e-6 * Matrix::Identity(scale.size(), scale.size());
    matrix = linalg::symmetric_power(scale.asDiagonal() * covariance * scale.asDiagonal() + ridge,
                                     -0.5) *
             scale.asDiagonal();
  }
  return {matrix, -matrix * mean};
}

struct Spread {
  AffineMap outputs;
  double radius = 0;
  bool has_outliers = false;
};

/// Outliers lie beyond three times the distances' 99.5% quantile, which even an exponential tail
/// does not reach. Three rounds unmask lesser ones.
Spread robust_spread(Matrix values) {
  Spread spread;
  for (int round = 0; round < 3; ++round) {
    const AffineMap outputs = distance_map(values);
    const Matrix white = values * outputs.matrix.transpose();
    const Vector distances = (white.rowwise() + outputs.bias.transpose()).rowwise().norm();
    const double high = order_statistic(to_list(distances), (distances.size() - 1) * 995 / 1000);
    // Beside huge outliers, the rest may have been rounded to one value.
    if (!(high > 1e-3)) break;
    spread.outputs = outputs;
    spread.radius = 3 * high;
    std::vector<Index> inside;
    for (Index t = 0; t < distances.size(); ++t)
      if (distances(t) <= spread.radius) inside.push_back(t);
    if (std::ssize(inside) == values.rows()) break;
    spread.has_outliers = true;
    values = values(inside, Eigen::indexing::all).eval();
  }
  return spread;
}

/// Whether a spectrum is much further from all of `others` than they are from their neighbours.
bool is_isolated(const Vector& place, const Matrix& others) {
  if (others.cols() < 16) return false;
  std::vector<double> spacings;
  for (Index t = 0; t < others.rows(); t += others.rows() / 20) {
    Vector distances = (others.rowwise() - others.row(t)).rowwise().norm();
    distances(t) = distances.maxCoeff();
    spacings.push_back(distances.minCoeff());
  }
  const double usual = upper_median(spacings);
  return usual > 0 &&
         (others.rowwise() - place.transpose()).rowwise().norm().minCoeff() > 4 * usual;
}

/// Takes out of `values` a heap of identical samples that lies outside the others, as a border
/// without data does, and returns the rule that picks it.
std::optional<kernels::Rule> remove_stray_heap(Matrix& values) {
  const Vector keys = values * Vector::LinSpaced(values.cols(), 1, 2).cwiseSqrt();
  std::map<float, std::vector<Index>> alike;
  for (Index t = 0; t < keys.size(); ++t) alike[static_cast<float>(keys(t))].push_back(t);
  const std::vector<Index>& heap =
      std::max_element(alike.begin(), alike.end(), [](const auto& a, const auto& b) {
        return a.second.size() < b.second.size();
      })->second;
  const Vector place = values.row(heap[0]);
  std::vector<Index> others;
  for (Index t = 0; t < values.rows(); ++t)
    if (values.row(t).transpose() != place) others.push_back(t);
  const Index size = values.rows() - std::ssize(others);
  if (size < 5 || 200 * size < values.rows() || std::ssize(others) < 200) return std::nullopt;

  const Matrix rest = values(others, Eigen::indexing::all);
  const Spread spread = robust_spread(rest);
  const bool is_far =
      spread.radius > 0 &&
      (spread.outputs.matrix * place + spread.outputs.bias).norm() > spread.radius / 3;
  if (!is_far && !is_isolated(place, rest)) return std::nullopt;
  values = rest;
  const double reach =
      1e-4 * (place - rest.colwise().mean().transpose()).norm() + 1e-6 * place.norm();
  return kernels::Rule{
      AffineMap{Matrix::Identity(place.size(), place.size()) / reach, -place / reach},
      kernels::Rule::Test::shorter_than_one};
}

}  // namespace

Screened screen(const samples::Population& channels, Index saturated) {
  samples::Samples all = channels.samples;
  const Index wanted = std::clamp<Index>(1'000'000 / all.rows(), 1000, 16384);
  Matrix values = all.subset(wanted).gather();

  // Once a channel's maximum is out, the values below it must not be taken for another.
  if (const auto rule = saturated == 0 ? saturation_rule(values) : std::nullopt) {
    all = all.without(*rule);
    saturated = channels.samples.count() - all.count();
  }

  if (const auto rule = remove_stray_heap(values)) all = all.without(*rule);
  const Spread spread = robust_spread(values);
  // Outliers too rare to be in the subset matter only if they inflate the covariance.
  const bool is_inflated =
      spread.radius > 0 && !(spread.outputs.deviation(channels.moments).maxCoeff() < 1.25);
  const bool may_hold_out = all.held_out() <= saturated || is_inflated;
  if ((spread.has_outliers || is_inflated) && may_hold_out) {
    const Vector shrink = Vector::Constant(all.rows(), 1 / spread.radius);
    all = all.without({spread.outputs.scaled(shrink), kernels::Rule::Test::longer_than_one});
  }
  return {all, saturated};
}

samples::Samples screen_wide(const samples::Samples& all, const Survey& survey) {
  const Vector& mean = survey.moments.mean;
  constexpr Index directions = 8;
  Random random(0, Random::Purpose::start, 2);
  Matrix sketch(directions, all.rows());
  std::generate_n(sketch.data(), sketch.size(), [&] { return random.normal(); });
  // In the data's units, where a spike would become a principal axis; and at about unit variance.
  sketch *=
      (reciprocals(to_vector(survey.scaling.scale)) / survey.deviation().stableNorm()).asDiagonal();
  if (!sketch.allFinite()) return all;
  const std::vector<samples::Profile> profiles =
      samples::profiles(all, {sketch, -sketch * mean}, samples::edge_bins);
  Vector floors(directions);
  std::vector<double> ceilings;
  for (Index i = 0; i < directions; ++i) {
    // As far again as twice the range of the middle 99%, and the histogram's resolution.
    const double low = profiles[i].quantile(0.005);
    const double high = profiles[i].quantile(0.995);
    const double margin = 2 * (high - low) + 1e-4;
    floors(i) = low - margin;
    ceilings.push_back(high + margin - floors(i));
  }
  return all.without(
      {AffineMap{sketch, -sketch * mean - floors}, kernels::Rule::Test::any_negative, ceilings});
}

}  // namespace orthant::prepare
