#pragma once

#include "base/matrix.hpp"

namespace orthant::samples {

/// Few coordinates for samples of many rows, at one addition a value: row j, times its weight, is
/// added to coordinate j mod width. With weights of random sign, lengths and angles are about kept,
/// and a spike in one row stays a spike in one coordinate.
struct Fold {
  Vector weights;
  Index width = 0;

  /// width x rows.
  Matrix matrix() const {
    Matrix dense = Matrix::Zero(width, weights.size());
    for (Index j = 0; j < weights.size(); ++j) dense(j % width, j) = weights(j);
    return dense;
  }
  friend void serialize(auto& archive, Fold& fold) { archive(fold.weights, fold.width); }
};

}  // namespace orthant::samples
