#pragma once

#include <optional>

#include "kernels/faces.hpp"
#include "optimize/monitor.hpp"

namespace orthant::mixture {

/// Fits a `kernels::FaceModel` by turns: each sample's amounts on its face, and then the columns,
/// which stay non-negative in every channel. Pure samples come to rest on one column, and that
/// moves to the centre of their cluster.
class FaceSearch {
 public:
  /// @param basis channels x m, orthonormal. It must outlive the search.
  /// @param held How many of the first columns stay as they are.
  /// @param samples If given, the columns rest on so many, and their entries may go below zero by
  /// their standard error. Else noise in the true zeros pushes the columns towards each other.
  FaceSearch(const Matrix& basis, kernels::FaceModel model, Index held = 0,
             std::optional<Index> samples = {});

  /// On points that the root holds.
  /// @param points One in each row, with the number of samples that it stands for in `copies`.
  void settle(const RowMajorMatrix& points, const Vector& copies);
  /// By passes over samples, whose m coordinates `map` gives.
  optimize::Outcome settle(const samples::Samples& samples, const AffineMap& map, double tolerance,
                           optimize::Monitor& monitor);

  /// m x k
  const Matrix& columns() const { return model_.columns; }
  /// channels x k, and non-negative: but for noise, `columns` is its part in the basis.
  const Matrix& channel_columns() const { return channel_columns_; }

 private:
  struct Progress {
    double objective = 0;
    /// The largest angle by which a column has turned, in radians a step.
    double turn = 0;
    /// The columns some steps ago, and how many.
    Matrix earlier;
    int steps = 0;

    friend void serialize(auto& archive, Progress& p) {
      archive(p.objective, p.turn, p.earlier, p.steps);
    }
  };

  /// How far below zero each column's entries may go.
  Vector slack(const Matrix& mean_gram) const;
  void step(samples::Averages sums, Progress& progress);

  const Matrix* basis_;
  Index held_;
  std::optional<Index> samples_;
  kernels::FaceModel model_;
  Matrix channel_columns_;
};

}  // namespace orthant::mixture
