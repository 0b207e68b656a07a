#pragma once

#include "prepare/spectrum.hpp"

namespace orthant::prepare {

/// Whether data that varies along k axes is a mixture of k + 1 sources with a constant sum, of
/// which centring has removed a dimension. The mean then lies outside those axes. So it does for k
/// sources on a dark level, but only fractions grow at each other's expense.
/// @param spread Of the noise floor, if there is one; see `Floor`.
bool sums_to_one(const Frame& frame, const Spectrum& spectrum, Index k, double spread);

}  // namespace orthant::prepare
