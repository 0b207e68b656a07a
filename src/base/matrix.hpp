#pragma once

#include <Eigen/Core>
#include <orthant/table.hpp>
#include <span>
#include <vector>

namespace orthant {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;
using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline Matrix to_matrix(const Table& table) {
  return Eigen::Map<const RowMajorMatrix>(table.values.data(), table.rows, table.columns);
}

inline Table to_table(const Matrix& matrix) {
  Table table{matrix.rows(), matrix.cols(), std::vector<double>(matrix.size())};
  Eigen::Map<RowMajorMatrix>(table.values.data(), table.rows, table.columns) = matrix;
  return table;
}

inline Vector to_vector(std::span<const double> values) {
  return Eigen::Map<const Vector>(values.data(), std::ssize(values));
}

inline std::vector<double> to_list(const Vector& vector) {
  return {vector.data(), vector.data() + vector.size()};
}

/// 1 / x, and 0 for 0.
inline Vector reciprocals(const Vector& values) {
  return values.unaryExpr([](double x) { return x == 0 ? 0 : 1 / x; });
}

/// Where the flags are not zero.
inline std::vector<Index> indices_of(std::span<const std::uint8_t> flags) {
  std::vector<Index> indices;
  for (Index i = 0; i < std::ssize(flags); ++i)
    if (flags[i] != 0) indices.push_back(i);
  return indices;
}

/// A matrix's entries as one vector, and back.
inline Vector flatten(const Matrix& matrix) {
  return Eigen::Map<const Vector>(matrix.data(), matrix.size());
}
inline Matrix unflatten(const Vector& vector, Index rows, Index columns) {
  return Eigen::Map<const Matrix>(vector.data(), rows, columns);
}

}  // namespace orthant
