#include "io/strided.hpp"

#include <cstdint>
#include <cstring>

#include "kernels/layout.hpp"

namespace orthant::io {
namespace {

struct Axis {
  Index extent, from, to;
};

/// In the target's order, and merged where both layouts nest them alike. There are two at least.
std::vector<Axis> simplest_axes(const Shape& from, const Shape& extent, const Shape& to,
                                Index bytes) {
  std::vector<Axis> all;
  for (std::size_t i = 0; i < extent.size(); ++i)
    if (extent[i] > 1) all.push_back({extent[i], from[i], to[i]});
  std::ranges::sort(all, std::greater(), &Axis::to);
  std::vector<Axis> merged(2, {1, bytes, bytes});
  for (const Axis& axis : all) {
    Axis& outer = merged.back();
    if (outer.extent == 1 ||
        (outer.from == axis.from * axis.extent && outer.to == axis.to * axis.extent)) {
      outer = {outer.extent * axis.extent, axis.from, axis.to};
    } else {
      merged.push_back(axis);
    }
  }
  return merged;
}

template <class T>
void copy_plane(const std::byte* from, Axis outer, Axis inner, std::byte* to) {
  constexpr Index bytes = sizeof(T);
  if constexpr (std::is_floating_point_v<T>) {
    const bool is_aligned = (reinterpret_cast<std::uintptr_t>(from) | inner.from) % bytes == 0;
    if (outer.extent > 1 && outer.from == bytes && inner.from > bytes && inner.to == bytes &&
        is_aligned)
      return kernels::layout<T>().transpose(reinterpret_cast<const T*>(from), inner.from / bytes,
                                            inner.extent, outer.extent, reinterpret_cast<T*>(to),
                                            outer.to / bytes);
  }
  for (Index i = 0; i < outer.extent; ++i, from += outer.from, to += outer.to) {
    if (inner.from == bytes && inner.to == bytes) {
      std::memcpy(to, from, inner.extent * bytes);
    } else {
      for (Index j = 0; j < inner.extent; ++j)
        std::memcpy(to + j * inner.to, from + j * inner.from, bytes);
    }
  }
}

/// T only stands for a size; its values are moved as bits.
template <class T>
void copy_axes(const std::byte* from, std::span<const Axis> axes, std::byte* to) {
  if (axes.size() == 2) return copy_plane<T>(from, axes[0], axes[1], to);
  for (Index i = 0; i < axes[0].extent; ++i)
    copy_axes<T>(from + i * axes[0].from, axes.subspan(1), to + i * axes[0].to);
}

}  // namespace

void copy_strided(const void* from, const Shape& from_strides, const Shape& extent,
                  Index value_bytes, void* to, const Shape& to_strides) {
  if (element_count(extent) == 0) return;
  std::vector<Axis> axes = simplest_axes(from_strides, extent, to_strides, value_bytes);
  // The plane that is copied at a time holds each layout's fastest axis.
  const auto fastest = std::find_if(axes.begin() + 1, axes.end(),
                                    [&](const Axis& axis) { return axis.from == value_bytes; });
  if (fastest < axes.end() - 2) std::iter_swap(fastest, axes.end() - 2);
  const auto copy = value_bytes == 1   ? copy_axes<std::uint8_t>
                    : value_bytes == 2 ? copy_axes<std::uint16_t>
                    : value_bytes == 4 ? copy_axes<float>
                                       : copy_axes<double>;
  copy(static_cast<const std::byte*>(from), axes, static_cast<std::byte*>(to));
}

void copy_overlap(const void* from, const Box& from_box, Index value_bytes, void* to,
                  const Box& to_box) {
  const Box part = overlap_of(from_box, to_box);
  const Shape in = dense_strides(from_box.extent, value_bytes);
  const Shape out = dense_strides(to_box.extent, value_bytes);
  copy_strided(
      static_cast<const std::byte*>(from) +
          (offset_of(part.start, in) - offset_of(from_box.start, in)),
      in, part.extent, value_bytes,
      static_cast<std::byte*>(to) + (offset_of(part.start, out) - offset_of(to_box.start, out)),
      out);
}

Shape strides_by_sample(const Shape& extent, const std::vector<Index>& channel_axes,
                        Index value_bytes, Index sample_bytes) {
  Shape strides(extent.size());
  for (Index axis = std::ssize(extent) - 1; axis >= 0; --axis) {
    Index& next = is_among(channel_axes, axis) ? value_bytes : sample_bytes;
    strides[axis] = std::exchange(next, next * extent[axis]);
  }
  return strides;
}

}  // namespace orthant::io
