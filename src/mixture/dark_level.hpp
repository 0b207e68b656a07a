#pragma once

#include "prepare/frame.hpp"

namespace orthant::mixture {

/// What each channel reads where there is no source: the apex of a mixture's cone. It is zero
/// unless the data shows otherwise, by a flat level that the sources do not explain or by empty
/// samples.
Vector find_dark_level(const prepare::Frame& frame);

}  // namespace orthant::mixture
