#include "mixture/admission.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/statistics.hpp"
#include "metrics/metrics.hpp"

namespace orthant::mixture {
namespace {

/// Of equal count. So few keep the cells of a pair filled by some hundred samples.
constexpr Index bins = 6;
/// Each column is paired with so many others at most, which bounds the cost and not the mean.
constexpr Index partners = 8;

/// Equal values share a bin.
std::vector<std::uint8_t> bins_of(const Vector& values) {
  const std::vector<double> list = to_list(values);
  std::vector<std::uint8_t> found(list.size());
  for (Index bin = 1; bin < bins; ++bin) {
    const double start = order_statistic(list, bin * values.size() / bins);
    for (Index n = 0; n < values.size(); ++n) found[n] += list[n] > start ? 1 : 0;
  }
  return found;
}

double information(const std::vector<std::uint8_t>& a, const std::vector<std::uint8_t>& b) {
  Eigen::Array<double, bins, bins> counts = decltype(counts)::Zero();
  for (Index n = 0; n < std::ssize(a); ++n) ++counts(a[n], b[n]);
  const auto total = static_cast<double>(a.size());
  const auto entropy = [&](const auto& cells) {
    return -(cells / total * (cells.max(1) / total).log()).sum();
  };
  const auto freedom = [](const auto& cells) {
    return static_cast<double>((cells > 0).count() - 1);
  };
  const Eigen::Array<double, bins, 1> rows = counts.rowwise().sum();
  const Eigen::Array<double, bins, 1> columns = counts.colwise().sum();
  return entropy(rows) + entropy(columns) - entropy(counts) -
         freedom(rows) * freedom(columns) / (2 * total);
}

}  // namespace

double negative_part(const Matrix& values) {
  const double length = values.norm();
  return length > 0 ? values.cwiseMin(0).norm() / length : 0;
}

double negative_part_of_columns(const Matrix& mixing) {
  double largest = 0;
  for (const auto& column : mixing.colwise())
    largest = std::max(largest, std::min(negative_part(column), negative_part(-column)));
  return largest;
}

double mutual_information(const Matrix& outputs) {
  const Index k = outputs.cols();
  std::vector<std::vector<std::uint8_t>> binned;
  for (const auto& column : outputs.colwise()) binned.push_back(bins_of(column));
  double sum = 0;
  double pairs = 0;
  for (Index i = 0; i < k; ++i)
    for (Index j = i + 1; j < std::min(k, i + 1 + partners); ++j, ++pairs)
      sum += information(binned[i], binned[j]);
  return sum / std::max(pairs, 1.0);
}

Vector angles_to(const Matrix& columns, const Matrix& others) {
  const Matrix cosines = others.colwise().normalized().transpose() * columns.colwise().normalized();
  const std::vector<Index> match = metrics::best_matching(cosines);
  Vector angles(columns.cols());
  for (Index i = 0; i < angles.size(); ++i)
    angles(i) = std::acos(std::min(std::abs(cosines(match[i], i)), 1.0)) * 180 / std::numbers::pi;
  return angles;
}

}  // namespace orthant::mixture
