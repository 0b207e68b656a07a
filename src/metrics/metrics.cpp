#include "metrics/metrics.hpp"

#include <algorithm>
#include <limits>

namespace orthant::metrics {

double orthogonality_error(const Matrix& transfer) {
  const Index n = transfer.cols();
  return (Matrix::Identity(n, n) - transfer.transpose() * transfer).squaredNorm() /
         static_cast<double>(n * n);
}

double permutation_error(const Matrix& transfer) {
  return orthogonality_error(transfer.cwiseAbs());
}

double amari_distance(const Matrix& transfer) {
  const Matrix size = transfer.cwiseAbs();
  const auto k = static_cast<double>(size.rows());
  if (k < 2) return 0;
  const double by_row = size.rowwise().sum().cwiseQuotient(size.rowwise().maxCoeff()).sum();
  const double by_column = size.colwise().sum().cwiseQuotient(size.colwise().maxCoeff()).sum();
  return (by_row + by_column - 2 * k) / (2 * k * (k - 1));
}

std::vector<Index> best_matching(const Matrix& similarity) {
  // The Hungarian method on a square, zero-padded cost: each row enters along a shortest
  // augmenting path, with potentials that keep the reduced costs non-negative.
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Index n = std::max(similarity.rows(), similarity.cols());
  Matrix cost = Matrix::Zero(n, n);
  cost.topLeftCorner(similarity.rows(), similarity.cols()) =
      similarity.unaryExpr([](double s) { return std::isfinite(s) ? -std::abs(s) : 0; });
  std::vector<double> row_potential(n);
  std::vector<double> column_potential(n + 1);
  std::vector<Index> row_of(n + 1, -1);  // column n holds the entering row
  for (Index row = 0; row < n; ++row) {
    std::vector<double> slack(n, infinity);
    std::vector<Index> previous(n);
    std::vector<bool> reached(n + 1);
    Index column = n;
    row_of[n] = row;
    while (row_of[column] >= 0) {
      reached[column] = true;
      const Index i = row_of[column];
      Index nearest = -1;
      for (Index j = 0; j < n; ++j) {
        if (reached[j]) continue;
        if (const double reduced = cost(i, j) - row_potential[i] - column_potential[j];
            reduced < slack[j]) {
          slack[j] = reduced;
          previous[j] = column;
        }
        if (nearest < 0 || slack[j] < slack[nearest]) nearest = j;
      }
      const double shift = slack[nearest];
      for (Index j = 0; j <= n; ++j) {
        if (reached[j]) row_potential[row_of[j]] += shift;
        (reached[j] ? column_potential[j] : slack[j]) -= shift;
      }
      column = nearest;
    }
    for (; column != n; column = previous[column]) row_of[column] = row_of[previous[column]];
  }
  row_of.resize(similarity.cols());
  std::replace_if(
      row_of.begin(), row_of.end(), [&](Index row) { return row >= similarity.rows(); }, -1);
  return row_of;
}

std::map<std::string, double> separation_errors(const Matrix& transfer) {
  return {{"e_orth", orthogonality_error(transfer)},
          {"e_perm", permutation_error(transfer)},
          {"amari", transfer.rows() == transfer.cols() ? amari_distance(transfer) : std::nan("")}};
}

}  // namespace orthant::metrics
