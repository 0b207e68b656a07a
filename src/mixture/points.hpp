#pragma once

#include "base/matrix.hpp"

namespace orthant::mixture {

/// Directions in k dimensions that lie in a cone, but for noise. They are the samples', whose cone
/// is the mixing; or the channels', whose cone is the sources.
struct Points {
  /// One in each row: of unit length, less what lies outside the k dimensions.
  Matrix directions;
  /// They sum to one.
  Vector weights;
  /// Each one's squared distance from the k dimensions, in any unit.
  Vector misfits;
  /// Of the strongest direction outside them: noise, and variation within materials.
  double variance = 0;

  Index k() const { return directions.cols(); }
  Vector mean() const { return directions.transpose() * weights; }
};

}  // namespace orthant::mixture
