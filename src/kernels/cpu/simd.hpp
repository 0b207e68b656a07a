// Arithmetic on vectors, spelled as on scalars. Included once per instruction set, after
// <hwy/foreach_target.h>, hence Highway's alternating guard.
#if defined(ORTHANT_KERNELS_SIMD_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef ORTHANT_KERNELS_SIMD_HPP
#undef ORTHANT_KERNELS_SIMD_HPP
#else
#define ORTHANT_KERNELS_SIMD_HPP
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <algorithm>
#include <type_traits>

#include "kernels/block.hpp"

HWY_BEFORE_NAMESPACE();
namespace orthant::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;

template <class T>
constexpr Index lanes = hn::MaxLanes(Tag<T>());

template <class T>
struct Pack {
  hn::Vec<Tag<T>> raw;

  Pack() = default;
  // Implicit, so that formulas can mix vectors and constants.
  HWY_INLINE Pack(hn::Vec<Tag<T>> vector) : raw(vector) {}
  HWY_INLINE Pack(double constant) : raw(hn::Set(Tag<T>(), static_cast<T>(constant))) {}
};

/// An operand that follows the other one's type.
template <class T>
using Like = std::type_identity_t<Pack<T>>;

template <class T>
HWY_INLINE Pack<T> load(const T* from) {
  return hn::LoadU(Tag<T>(), from);
}
template <class T>
HWY_INLINE Pack<T> broadcast(T value) {
  return hn::Set(Tag<T>(), value);
}
template <class T>
HWY_INLINE void store(Like<T> value, T* to) {
  hn::StoreU(value.raw, Tag<T>(), to);
}
template <class T>
HWY_INLINE double total(Pack<T> value) {
  return hn::GetLane(hn::SumOfLanes(Tag<T>(), value.raw));
}

#define ORTHANT_PACK_OPERATION(Result, name, operation) \
  template <class T>                                    \
  HWY_INLINE Result name(Pack<T> a, Like<T> b) {        \
    return hn::operation(a.raw, b.raw);                 \
  }                                                     \
  template <class T>                                    \
  HWY_INLINE Result name(double a, Pack<T> b) {         \
    return hn::operation(Pack<T>(a).raw, b.raw);        \
  }
ORTHANT_PACK_OPERATION(Pack<T>, operator+, Add)
ORTHANT_PACK_OPERATION(Pack<T>, operator-, Sub)
ORTHANT_PACK_OPERATION(Pack<T>, operator*, Mul)
ORTHANT_PACK_OPERATION(Pack<T>, operator/, Div)
ORTHANT_PACK_OPERATION(Pack<T>, min, Min)
ORTHANT_PACK_OPERATION(Pack<T>, max, Max)
ORTHANT_PACK_OPERATION(auto, operator<, Lt)
ORTHANT_PACK_OPERATION(auto, operator>, Gt)
#undef ORTHANT_PACK_OPERATION

template <class T>
HWY_INLINE Pack<T> operator-(Pack<T> a) {
  return hn::Neg(a.raw);
}
template <class T>
HWY_INLINE void operator+=(Pack<T>& a, Like<T> b) {
  a = a + b;
}
template <class T>
HWY_INLINE Pack<T> fma(Pack<T> a, Like<T> b, Like<T> c) {
  return hn::MulAdd(a.raw, b.raw, c.raw);
}
template <class T>
HWY_INLINE Pack<T> abs(Pack<T> a) {
  return hn::Abs(a.raw);
}
template <class T>
HWY_INLINE Pack<T> copysign(Pack<T> magnitude, Pack<T> sign) {
  return hn::CopySign(magnitude.raw, sign.raw);
}
template <class Mask, class T>
HWY_INLINE Pack<T> select(Mask mask, Pack<T> yes, Like<T> no) {
  return hn::IfThenElse(mask, yes.raw, no.raw);
}

template <class T>
HWY_INLINE Pack<T> sqrt(Pack<T> a) {
  return hn::Sqrt(a.raw);
}
/// For positive, finite arguments.
template <class T>
HWY_INLINE Pack<T> log(Pack<T> a) {
  return hn::Log(Tag<T>(), a.raw);
}
/// 1 in the first `count` lanes, and 0 in the rest.
template <class T>
HWY_INLINE Pack<T> ones_before(Index count) {
  return select(hn::FirstN(Tag<T>(), std::clamp<Index>(count, 0, lanes<T>)), Pack<T>(1), 0);
}

/// exp(x) for x <= 0. It stops short of subnormal numbers, which are slow.
template <class T>
HWY_INLINE Pack<T> exp_of_negative(Pack<T> x) {
  return hn::Exp(Tag<T>(), max(x, sizeof(T) == 4 ? -40 : -300).raw);
}

}  // namespace orthant::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
