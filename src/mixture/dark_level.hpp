#pragma once

#include "prepare/frame.hpp"

namespace orthant::mixture {

/// What each channel reads where there is no source.
struct Darkness {
  /// The apex of a mixture's cone.
  Vector level;
  /// The deviation about it, if empty samples show that; or else zero.
  Vector noise;
};

/// Zero unless the data shows otherwise, by a flat level that the sources do not explain or by
/// empty samples.
/// @param known All the columns, if they are known.
Darkness find_darkness(const prepare::Frame& frame, const Matrix& known = {});

}  // namespace orthant::mixture
