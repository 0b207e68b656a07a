#include "prepare/bulk.hpp"

#include <algorithm>
#include <functional>

#include "base/statistics.hpp"
#include "linalg/dense.hpp"

namespace orthant::prepare {
namespace {

/// Leaves out at least one value, however few there are.
double usual_top(const Vector& values) {
  const auto last = static_cast<double>(values.size() - 1);
  std::vector<double> top(values.size() - static_cast<Index>(last * (1 - rare_share)));
  std::partial_sort_copy(values.begin(), values.end(), top.begin(), top.end(), std::greater());
  return top.back();
}

}  // namespace

UsualRange::UsualRange(const Matrix& values) : low(values.cols()), high(values.cols()) {
  for (Index j = 0; j < values.cols(); ++j) {
    low(j) = -usual_top(-values.col(j));
    high(j) = usual_top(values.col(j));
  }
}

Vector UsualRange::width() const {
  return ((high - low).array() > stored_rounding * high.array().abs()).select(high - low, 0);
}

bool UsualRange::has_peak(const Vector& sample) const {
  const Vector reach = suspect_factor * (high - low) + stored_rounding * high.cwiseAbs();
  return ((sample - low).cwiseMax(high - sample).array() > reach.array()).any();
}

Bulk::Bulk(const Matrix& values, const Vector& deviations) : range(values) {
  // Keeps directions without variance from magnifying rounding.
  constexpr double ridge = 1e-6;
  // Each round unmasks suspects that greater ones hid.
  constexpr int rounds = 3;
  const auto every = Eigen::indexing::all;
  // Peaks go first: together they may be too many to be rare, and would then hide each other.
  std::vector<Index> inside;
  for (Index t = 0; t < values.rows(); ++t)
    if (!range.has_peak(values.row(t))) inside.push_back(t);
  Vector distances;
  for (int round = 0; round < rounds; ++round) {
    Matrix own = inside.empty() ? values : values(inside, every);
    const auto count = static_cast<double>(own.rows());
    centre = own.colwise().mean();
    own.rowwise() -= centre.transpose();
    const Vector spread = own.colwise().norm() / std::sqrt(count);
    scale = reciprocals(
        (spread.array() > stored_rounding * centre.array().abs()).select(spread, deviations));
    own *= scale.asDiagonal();
    Matrix correlation = own.transpose() * own / count;
    correlation.diagonal().array() += ridge;
    whitening = linalg::symmetric_power(correlation, -0.5) * scale.asDiagonal();
    distances = whiten(values).rowwise().norm();
    radius = std::max(usual_top(inside.empty() ? distances : distances(inside)), 1.0);
    const auto is_suspect = [&](Index t) { return distances(t) > suspect_factor * radius; };
    if (std::erase_if(inside, is_suspect) == 0) break;
  }
  has_suspects = distances.maxCoeff() > suspect_factor * radius;
  const double middle = upper_median(to_list(distances));
  const auto resting = std::ranges::count_if(
      inside, [&](Index t) { return std::abs(distances(t) - middle) <= stored_rounding * radius; });
  resting_share =
      static_cast<double>(resting) / static_cast<double>(std::max<Index>(std::ssize(inside), 1));
}

Matrix Bulk::whiten(const Matrix& values) const {
  return (values.rowwise() - centre.transpose()) * whitening.transpose();
}

}  // namespace orthant::prepare
