#include "mixture/subspace.hpp"

#include "base/statistics.hpp"
#include "linalg/dense.hpp"
#include "mixture/constants.hpp"

namespace orthant::mixture {
namespace {

/// The median of the values whose keys are in the lowest quarter.
double median_of_quarter(const Vector& keys, const Vector& values) {
  const double last = order_statistic(to_list(keys), keys.size() / 4);
  std::vector<double> chosen;
  for (Index i = 0; i < keys.size(); ++i)
    if (keys(i) <= last) chosen.push_back(values(i));
  return median(chosen);
}

}  // namespace

Matrix orthonormal(const Matrix& columns) {
  // A few times the relative rounding of float32, in which the data may have been stored.
  constexpr double least_departure = 1e-5;
  const linalg::Svd parts =
      linalg::svd(columns * reciprocals(columns.colwise().norm().transpose()).asDiagonal());
  return parts.left.leftCols((parts.values.array() > least_departure).count());
}

Matrix outside(const Matrix& basis, const Matrix& columns) {
  return columns - basis * (basis.transpose() * columns);
}

Matrix leading_axes(const prepare::Frame& frame, Index count) {
  return frame.span.dewhitening *
         frame.axes.rotation.topRows(std::min(count, frame.span.rank())).transpose();
}

std::vector<Index> non_zero_rows(const Matrix& points) {
  const Vector lengths = points.rowwise().squaredNorm();
  const double rounding = least_variance * lengths.mean();
  std::vector<Index> rows;
  for (Index i = 0; i < lengths.size(); ++i)
    if (lengths(i) > rounding) rows.push_back(i);
  return rows;
}

void include_directions(Subspace& subspace, const Matrix& known, Index k) {
  const Matrix moments = subspace.moments.asDiagonal();
  const Matrix given = orthonormal(subspace.axes.transpose() * known);
  // No moment exceeds 1, so the known directions come first here.
  Matrix turn = linalg::eigensystem(outside(given, outside(given, moments).transpose()) +
                                    2 * given * given.transpose())
                    .vectors;
  const Matrix signal = turn.leftCols(k);
  turn.leftCols(k) = signal * linalg::eigensystem(signal.transpose() * moments * signal).vectors;
  subspace.moments = (turn.transpose() * moments * turn).diagonal();
  subspace.axes *= turn;
}

Matrix weighted_residuals(const Matrix& points, const Matrix& basis, const Vector& weights) {
  const Vector factors = weights.cwiseQuotient(points.rowwise().squaredNorm()) / weights.sum();
  return factors.cwiseSqrt().asDiagonal() * (points - points * basis * basis.transpose());
}

kernels::DirectionWeight weight_for(const Vector& squared_lengths, const Vector& residuals) {
  if (residuals.isZero(0))
    return {2 * squared_lengths.mean() / std::pow(kernels::DirectionWeight::half_weight_length, 2)};
  return {median_of_quarter(squared_lengths, residuals)};
}

kernels::Unseen unseen_for(const Vector& squared_lengths, const Vector& residuals) {
  const Vector lengths = squared_lengths.cwiseSqrt();
  const double dark = median_of_quarter(lengths, lengths);
  const double bright = median_of_quarter(-lengths, lengths);
  const double of_dark = median_of_quarter(lengths, residuals);
  const double of_bright = median_of_quarter(-lengths, residuals);
  if (!(bright > dark && of_bright > of_dark)) return {median(to_list(residuals))};
  const double slope = std::min((of_bright - of_dark) / (bright - dark), of_bright / bright);
  return {of_bright - slope * bright, slope};
}

Subspace weighted_subspace(const Matrix& points, const Matrix& axes, Index k, double least_noise,
                           const kernels::Unseen& unseen) {
  // Each round is one step of subspace iteration; the weights have settled well before the last.
  constexpr int rounds = 5;
  const Vector lengths = points.rowwise().squaredNorm();
  const bool has_spare = points.cols() > k;
  Subspace found{.axes = axes};
  // The first weights are the same for all but dark points, as bright faults may have set the axes.
  found.weights = lengths.array() / (lengths.array() + median(to_list(lengths)));
  for (int round = 1;; ++round) {
    Matrix coordinates = points * found.axes;
    const Vector factors = found.weights.cwiseQuotient(lengths) / found.weights.sum();
    const linalg::Eigensystem turn =
        linalg::eigensystem(coordinates.transpose() * factors.asDiagonal() * coordinates);
    found.axes *= turn.vectors;
    found.moments = turn.values.cwiseMax(0);
    coordinates *= turn.vectors;
    found.residuals = lengths.cwiseSqrt().unaryExpr(unseen);
    if (has_spare)
      found.residuals += (lengths - coordinates.leftCols(k).rowwise().squaredNorm()).cwiseMax(0);
    found.weight = weight_for(lengths, found.residuals);
    // So few spare channels show only a part of the noise that blurs a direction, and their median
    // shows half of that.
    if (has_spare && unseen(1) == 0)
      found.weight.dark_noise *=
          std::max(1.0, 2 * static_cast<double>(k) / static_cast<double>(points.cols() - k));
    found.weight.dark_noise = std::max(found.weight.dark_noise, least_noise);
    found.weights = lengths.binaryExpr(found.residuals, found.weight);
    if (round == rounds || !has_spare) return found;
    if (axes.cols() < points.cols())
      found.axes = linalg::svd(points.transpose() *
                               (found.weights.cwiseQuotient(lengths).asDiagonal() * coordinates))
                       .left;
  }
}

}  // namespace orthant::mixture
