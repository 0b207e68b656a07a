#pragma once

#include "samples/samples.hpp"

namespace orthant::mixture {

/// Some of the samples, on the root, in a view's coordinates.
struct Pilot {
  Matrix points;
  /// How many samples each stands for, in any unit.
  Vector copies;
};

/// An even draw, and with it the furthest samples of all, so that no rare material is missed. That
/// takes a pass, unless the draw is all of them.
/// @param coordinates From the stored samples to the view's.
Pilot draw_pilot(const samples::Population& all, const AffineMap& coordinates);

}  // namespace orthant::mixture
