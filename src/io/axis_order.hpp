#pragma once

#include <algorithm>
#include <vector>

#include "io/hdf5.hpp"

namespace orthant::io {

/// @param axes Ascending.
inline bool is_among(const std::vector<Index>& axes, Index axis) {
  return std::binary_search(axes.begin(), axes.end(), axis);
}

enum class Order { channels_last, as_stored };

/// Copies an array from one order into the other, which is `wanted`.
/// @param extent, channel_axes As it is stored.
void rearrange(Order wanted, const void* from, const Shape& extent,
               const std::vector<Index>& channel_axes, Precision precision, void* to);

}  // namespace orthant::io
