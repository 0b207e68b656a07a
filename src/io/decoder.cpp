#include "io/decoder.hpp"

#include <Eigen/Core>

#include "kernels/block.hpp"

namespace orthant::io {
namespace {

template <class From, class To>
void widen(const void* from, Index count, void* to) {
  const auto* in = static_cast<const From*>(from);
  auto* out = static_cast<To*>(to);
#pragma omp simd
  for (Index i = 0; i < count; ++i) out[i] = static_cast<To>(in[i]);
}

template <class From>
void widen_if_same_size(Decoder& decoder) {
  if (decoder.value_bytes != sizeof(From)) return;
  if (sizeof(From) > 2) decoder.precision = Precision::float64;
  decoder.convert =
      decoder.precision == Precision::float32 ? widen<From, float> : widen<From, double>;
}

template <class... Types>
void widen_by_size(Decoder& decoder) {
  (widen_if_same_size<Types>(decoder), ...);
}

}  // namespace

Decoder::Decoder(hid_t stored_type, Precision least)
    : value_bytes(static_cast<Index>(H5Tget_size(stored_type))), precision(least) {
  if (H5Tget_class(stored_type) != H5T_FLOAT) {
    memory_type = Handle(H5Tget_native_type(stored_type, H5T_DIR_ASCEND));
    value_bytes = static_cast<Index>(H5Tget_size(memory_type));
    if (H5Tget_sign(memory_type) == H5T_SGN_NONE) {
      widen_by_size<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(*this);
    } else {
      widen_by_size<std::int8_t, std::int16_t, std::int32_t, std::int64_t>(*this);
    }
  } else if (value_bytes == 2 && H5Tget_ebias(stored_type) == 15) {
    memory_type = Handle(H5Tcopy(stored_type));
    H5Tset_order(memory_type, H5Tget_order(H5T_NATIVE_FLOAT));
    widen_by_size<Eigen::half>(*this);
  } else {
    if (value_bytes > 4) precision = Precision::float64;
    memory_type = Handle(H5Tcopy(native_type(precision)));
    value_bytes = kernels::bytes_per_value(precision);
  }
}

}  // namespace orthant::io
