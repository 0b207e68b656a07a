#pragma once

#include "prepare/frame.hpp"

namespace orthant::prepare {

/// The rank, less the weakest directions if they hold little but the rounding of the values to the
/// steps in which they were stored. An average reference in steps of 0.1 leaves one such.
Index rank_above_rounding(const Frame& frame);

}  // namespace orthant::prepare
