#include "prepare/heaps.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/statistics.hpp"
#include "prepare/bulk.hpp"

namespace orthant::prepare {
namespace {

/// Fewer equal values come about by chance, or by resampling.
constexpr Index least_heap = 5;

/// A number per row that is the same for equal rows, and seldom for others.
Vector row_keys(const Matrix& values) {
  return values * Vector::LinSpaced(values.cols(), 1, 2).cwiseSqrt();
}

/// Whether a spectrum is much further from all of `others` than they are from their neighbours.
bool is_isolated(const Vector& place, const Matrix& others) {
  // In fewer coordinates, the spacing varies too much from place to place.
  constexpr Index least_coordinates = 16;
  constexpr Index probes = 20;
  constexpr double spacings_away = 4;
  if (others.cols() < least_coordinates) return false;
  std::vector<double> spacings;
  for (Index t = 0; t < others.rows(); t += others.rows() / probes) {
    Vector distances = (others.rowwise() - others.row(t)).rowwise().norm();
    distances(t) = distances.maxCoeff();
    spacings.push_back(distances.minCoeff());
  }
  const double usual = upper_median(spacings);
  return usual > 0 &&
         (others.rowwise() - place.transpose()).rowwise().norm().minCoeff() > spacings_away * usual;
}

/// Whether most of `others` lie on a few rays from a place. It is then where sparse sources rest,
/// and each ray is one of them, active alone.
bool is_point_of_rest(const Vector& place, const Matrix& others) {
  const Matrix rays = (others.rowwise() - place.transpose()).rowwise().normalized();
  // Far above rounding, and below the spacing of rays that scatter, even in a plane.
  constexpr double same_ray = 1e-5;
  const double spread = (rays.rowwise() - rays.colwise().mean()).rowwise().norm().mean();
  const Vector keys = row_keys(rays);
  std::vector<Index> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](Index a, Index b) { return keys(a) < keys(b); });
  Index lined_up = 0;
  for (Index i = least_heap; i < keys.size(); ++i)
    if ((rays.row(order[i]) - rays.row(order[i - least_heap])).norm() < same_ray * spread)
      ++lined_up;
  return spread > stored_rounding && 2 * lined_up > keys.size();
}

}  // namespace

std::optional<kernels::Rule> saturation_rule(const Matrix& values) {
  // More than this share at a maximum is one level of a source that has few.
  constexpr double most_saturated = 0.2;
  // A density that ends abruptly, as a sine's does, is at most 2.4 times as high in its last step.
  constexpr Index pile_factor = 3;
  const Vector keys = row_keys(values);
  std::vector<Index> saturated;
  std::vector<double> bounds;
  for (Index j = 0; j < values.cols(); ++j) {
    const auto column = values.col(j).array();
    Index highest = 0;
    const double top = column.maxCoeff(&highest);
    const Index ties = (column == top).count();
    if (ties < least_heap ||
        static_cast<double>(ties) > most_saturated * static_cast<double>(values.rows()))
      continue;
    const double next = (column < top).select(column, column.minCoeff()).maxCoeff();
    if (ties < pile_factor * (column == next).count()) continue;
    // Clipping hits unlike samples. Identical ones are a heap, or a source that is on or off.
    const auto are_alike =
        (keys.array() - keys(highest)).abs() <= stored_rounding * std::abs(keys(highest));
    if ((column < top || are_alike).all()) continue;
    saturated.push_back(j);
    bounds.push_back((top + next) / 2);
  }
  if (saturated.empty()) return std::nullopt;
  Matrix picker = Matrix::Zero(std::ssize(saturated), values.cols());
  for (Index i = 0; i < picker.rows(); ++i) picker(i, saturated[i]) = -1;
  return kernels::Rule{AffineMap{picker, to_vector(bounds)}};
}

std::optional<kernels::Rule> remove_stray_heap(Matrix& values, const Vector& deviations) {
  // The rule's reach, as a share of the heap's distance: far above rounding, far below any spacing.
  constexpr double closeness = 1e-4;
  const Vector keys = row_keys(values);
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
  const auto size = static_cast<double>(values.rows() - std::ssize(others));
  // A rare heap is judged as other suspects are.
  if (size < std::max<double>(least_heap, rare_share * static_cast<double>(values.rows())) ||
      rare_share * static_cast<double>(others.size()) < 1)
    return std::nullopt;

  const Matrix rest = values(others, Eigen::indexing::all);
  const Bulk bulk(rest, deviations);
  const bool is_far = bulk.whiten(place.transpose()).norm() > bulk.radius;
  if (!(is_far || is_isolated(place, rest)) || is_point_of_rest(place, rest)) return std::nullopt;
  values = rest;
  const double reach = closeness * (place - bulk.centre).norm() + stored_rounding * place.norm();
  return kernels::Rule{
      AffineMap{Matrix::Identity(place.size(), place.size()) / reach, -place / reach},
      kernels::Rule::Test::shorter_than_one};
}

}  // namespace orthant::prepare
