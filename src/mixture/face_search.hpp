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
  FaceSearch(const Matrix& basis, kernels::FaceModel model);

  /// On points that the root holds.
  /// @param points One in each row, with the number of samples that it stands for in `copies`.
  void settle(const RowMajorMatrix& points, const Vector& copies);
  /// By passes over samples, whose m coordinates `map` gives.
  optimize::Outcome settle(const samples::Samples& samples, const AffineMap& map, double tolerance,
                           optimize::Monitor& monitor);

  /// m x k
  const Matrix& columns() const { return model_.columns; }
  /// channels x k, and non-negative: `columns` is its part in the basis.
  const Matrix& channel_columns() const { return channel_columns_; }

 private:
  /// Notices the end of a search.
  struct Progress {
    double objective = std::numeric_limits<double>::infinity();
    double turn = 0;
    double best = objective;
    int idle = 0;

    bool is_over(double tolerance) const;
    friend void serialize(auto& archive, Progress& p) {
      archive(p.objective, p.turn, p.best, p.idle);
    }
  };

  void step(samples::Averages sums, Progress& progress);

  const Matrix* basis_;
  kernels::FaceModel model_;
  Matrix channel_columns_;
};

}  // namespace orthant::mixture
