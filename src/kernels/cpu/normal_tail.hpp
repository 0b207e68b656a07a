#pragma once

#include <array>

namespace orthant::kernels {

/// The normal distribution's hazard at u >= 0 is u + 1 / (u + t(u)), where t is the rest of
/// Laplace's continued fraction. From t follow a truncated normal's moments without cancellation,
/// however far out. This is (u + pole) t(u) as a polynomial in (u - pole) / (u + pole).
template <class T>
struct NormalTail {
  static constexpr double pole = 4;
  std::array<T, sizeof(T) == 4 ? 11 : 25> coefficients;

  static const NormalTail& get();
};

template <class T>
using TailPointer = const NormalTail<T>*;

}  // namespace orthant::kernels
