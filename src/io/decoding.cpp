#include "io/decoding.hpp"

#include <Eigen/Core>
#include <cstdint>
#include <limits>

namespace orthant::io {
namespace {

template <class From>
void widen_if_same_size(const void* from, Index bytes, Index count, Precision precision, void* to) {
  if (bytes != sizeof(From)) return;
  kernels::with_type(precision, [&]<class To>(To) {
    const auto* in = static_cast<const From*>(from);
    auto* out = static_cast<To*>(to);
#pragma omp simd
    for (Index i = 0; i < count; ++i) out[i] = static_cast<To>(in[i]);
  });
}

template <class... Types>
void widen_by_size(const void* from, Index bytes, Index count, Precision precision, void* to) {
  (widen_if_same_size<Types>(from, bytes, count, precision, to), ...);
}

}  // namespace

Precision precision_for(ValueType type) {
  return type.bytes <= (type.kind == ValueType::Kind::floating ? 4 : 2) ? Precision::float32
                                                                        : Precision::float64;
}

ValueType type_of(Precision precision) {
  return {ValueType::Kind::floating, kernels::bytes_per_value(precision)};
}

void widen(const void* from, ValueType type, Index count, Precision precision, void* to) {
  using enum ValueType::Kind;
  const auto convert =
      type.kind == floating ? widen_by_size<Eigen::half, float, double>
      : type.kind == signed_integer
          ? widen_by_size<std::int8_t, std::int16_t, std::int32_t, std::int64_t>
          : widen_by_size<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>;
  convert(from, type.bytes, count, precision, to);
}

void unpack(const Packing& packing, void* values, const kernels::Rows& rows, Index first_channel) {
  kernels::with_type(rows.precision, [&]<class T>(T) {
    T* const all = static_cast<T*>(values);
    const Index count = rows.samples * rows.channels;
    for (const double fill : packing.fills)
      std::replace(all, all + count, static_cast<T>(fill), std::numeric_limits<T>::quiet_NaN());
    const double wrap = packing.wrap;
    const double offset = packing.offset;
    if (wrap == 0 && offset == 0 && packing.factor == 1 && packing.channel_factors.empty()) return;
    std::vector<double> factors(rows.channels, packing.factor);
    for (Index j = 0; j < rows.channels && !packing.channel_factors.empty(); ++j)
      factors[j] *= packing.channel_factors[first_channel + j];
    for (T* row = all; row < all + count; row += rows.channels) {
#pragma omp simd
      for (Index j = 0; j < rows.channels; ++j)
        row[j] = static_cast<T>((row[j] + (row[j] < 0 ? wrap : 0)) * factors[j] + offset);
    }
  });
}

}  // namespace orthant::io
