#include "io/axis_order.hpp"

#include "kernels/layout.hpp"

namespace orthant::io {
namespace {

/// Where each combination of some axes' indices lies in a box, row by row.
std::vector<Index> offsets_along(const Shape& extent, const std::vector<Index>& axes, bool among) {
  std::vector<Index> offsets{0};
  for (Index axis = 0; axis < std::ssize(extent); ++axis) {
    if (is_among(axes, axis) != among) continue;
    const Index stride = element_count(std::span(extent).subspan(axis + 1));
    std::vector<Index> finer;
    for (const Index offset : offsets)
      for (Index i = 0; i < extent[axis]; ++i) finer.push_back(offset + i * stride);
    offsets = std::move(finer);
  }
  return offsets;
}

template <class T>
void rearrange_values(Order wanted, const T* from, const Shape& extent,
                      const std::vector<Index>& axes, T* to) {
  const bool to_last = wanted == Order::channels_last;
  if (axes.back() - axes.front() + 1 == std::ssize(axes)) {
    const Index channels = element_count(std::span(extent).subspan(axes.front(), axes.size()));
    const Index inner = element_count(std::span(extent).subspan(axes.back() + 1));
    const Index rows = to_last ? channels : inner;
    const Index columns = to_last ? inner : channels;
    for (Index at = 0; at < element_count(extent); at += rows * columns)
      kernels::layout<T>().transpose(from + at, columns, rows, columns, to + at, rows);
    return;
  }
  const std::vector<Index> channel_offsets = offsets_along(extent, axes, true);
  for (const Index sample : offsets_along(extent, axes, false)) {
    for (const Index channel : channel_offsets) {
      if (to_last) {
        *to++ = from[sample + channel];
      } else {
        to[sample + channel] = *from++;
      }
    }
  }
}

}  // namespace

void rearrange(Order wanted, const void* from, const Shape& extent,
               const std::vector<Index>& channel_axes, Precision precision, void* to) {
  kernels::with_type(precision, [&]<class T>(T) {
    rearrange_values(wanted, static_cast<const T*>(from), extent, channel_axes,
                     static_cast<T*>(to));
  });
}

}  // namespace orthant::io
