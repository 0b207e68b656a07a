#pragma once

#include <orthant/array.hpp>

#include "kernels/block.hpp"

/// From an array's stored values to physical ones.
namespace orthant::io {

/// The narrowest that holds a type's values: exactly, for all but 64-bit integers.
Precision precision_for(ValueType type);
ValueType type_of(Precision precision);
void widen(const void* from, ValueType type, Index count, Precision precision, void* to);

/// Applies a packing in place.
/// @param values Those of `rows`, which begin at this channel.
void unpack(const Packing& packing, void* values, const kernels::Rows& rows, Index first_channel);

}  // namespace orthant::io
