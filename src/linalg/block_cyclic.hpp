#pragma once

#include <array>
#include <span>

#include "linalg/dense.hpp"
#include "parallel/ranks.hpp"

namespace orthant::linalg {

/// A symmetric matrix that ScaLAPACK spreads over all ranks of an `MpiCommunicator`.
/// Everything is collective.
class BlockCyclicMatrix {
 public:
  /// Starts at zero. Each rank will add `width` columns at a time.
  BlockCyclicMatrix(const parallel::Ranks& comm, Index size, Index width);
  BlockCyclicMatrix(const BlockCyclicMatrix&) = delete;
  BlockCyclicMatrix& operator=(const BlockCyclicMatrix&) = delete;
  ~BlockCyclicMatrix();

  /// Adds Z Z', where Z holds every rank's size x width `columns` side by side.
  void add_outer_products(const Matrix& columns);
  /// The largest eigenvalues and their vectors, on the root. It destroys the matrix.
  Eigensystem leading(Index count);
  /// The entries that this rank holds.
  Index local_size() const { return std::ssize(matrix_.values); }

 private:
  struct Array {
    std::array<int, 9> descriptor{};
    std::vector<double> values;
  };
  Array allocate(int context, int rows, int columns, int row_block, int column_block) const;

  const parallel::Ranks& comm_;
  int size_;
  int width_;
  int system_;
  int grid_;  ///< As square as the ranks allow.
  int line_;  ///< All ranks in one row.
  Array matrix_;
  Array own_columns_;
  Array spread_columns_;
};

}  // namespace orthant::linalg
