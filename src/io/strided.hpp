#pragma once

#include "base/shape.hpp"

namespace orthant::io {

/// Copies an array between two layouts. Strides are in bytes, and those of `to` are positive.
void copy_strided(const void* from, const Shape& from_strides, const Shape& extent,
                  Index value_bytes, void* to, const Shape& to_strides);

/// Copies what two boxes of one array share, from the values of one to those of the other.
void copy_overlap(const void* from, const Box& from_box, Index value_bytes, void* to,
                  const Box& to_box);

/// The strides, axis by axis, of an array that is laid out sample by sample.
/// @param channel_axes Ascending.
/// @param sample_bytes From one sample to the next.
Shape strides_by_sample(const Shape& extent, const std::vector<Index>& channel_axes,
                        Index value_bytes, Index sample_bytes);

}  // namespace orthant::io
