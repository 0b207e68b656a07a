#pragma once

#include <optional>

#include "base/matrix.hpp"
#include "kernels/marker.hpp"

/// Faults that show as many equal values. Both functions take samples x coordinates.
namespace orthant::prepare {

/// Picks the samples at the maximum of a channel that saturates: its largest value is far commoner
/// than those just below it.
std::optional<kernels::Rule> saturation_rule(const Matrix& values);

/// Takes out of `values` a heap of identical samples that lies outside the others, as a border or a
/// stretch without data does, and returns the rule that picks it.
/// @param deviations As for `Bulk`.
std::optional<kernels::Rule> remove_stray_heap(Matrix& values, const Vector& deviations);

}  // namespace orthant::prepare
