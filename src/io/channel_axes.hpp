#pragma once

#include <optional>
#include <orthant/array.hpp>
#include <vector>

namespace orthant::io {

/// The axes that hold the channels. None given leaves it to the array; an empty list means that the
/// array is one channel.
using ChannelAxes = std::optional<std::vector<Index>>;

/// The axes, ascending, that the user or the array names, or else the last. Throws `InputError`
/// where the shape makes that guess doubtful.
/// @param is_whole False for one rank's part, whose shape proves nothing.
std::vector<Index> choose_channel_axes(const ArrayInfo& info, const ChannelAxes& given,
                                       bool is_whole);

}  // namespace orthant::io
