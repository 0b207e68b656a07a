#include "kernels/cpu/normal_tail.hpp"

#include <cmath>
#include <numbers>
#include <vector>

namespace orthant::kernels {
namespace {

using Real = long double;
constexpr Real pi = std::numbers::pi_v<Real>;

Real exact_tail(Real u) {
  if (u < 2) {
    const Real hazard =
        std::exp(-u * u / 2) * std::sqrt(2 / pi) / std::erfc(u / std::sqrt(Real{2}));
    return 1 / (hazard - u) - u;
  }
  Real t = 0;
  for (int n = 300; n >= 2; --n) t = n / (u + t);
  return t;
}

/// Interpolates at Chebyshev's nodes, and expands his polynomials in powers of x.
template <class T>
NormalTail<T> interpolate() {
  NormalTail<T> tail{};
  const int n = static_cast<int>(tail.coefficients.size());
  std::vector<Real> values(n);
  for (int i = 0; i < n; ++i) {
    const Real x = std::cos(pi * (i + 0.5L) / n);
    const Real u = tail.pole * (1 + x) / (1 - x);
    values[i] = (u + tail.pole) * exact_tail(u);
  }
  std::vector<Real> powers(n);
  std::vector<Real> earlier(n + 1);
  std::vector<Real> chebyshev(n + 1);
  earlier[1] = chebyshev[0] = 1;  // T(-1) = x and T(0) = 1
  for (int degree = 0; degree < n; ++degree) {
    Real weight = 0;
    for (int i = 0; i < n; ++i) weight += values[i] * std::cos(degree * pi * (i + 0.5L) / n);
    for (int p = 0; p < n; ++p) powers[p] += weight * (degree == 0 ? 1 : 2) / n * chebyshev[p];
    for (int p = 0; p <= n; ++p) earlier[p] = (p > 0 ? 2 * chebyshev[p - 1] : 0) - earlier[p];
    std::swap(earlier, chebyshev);
  }
  for (int p = 0; p < n; ++p) tail.coefficients[p] = static_cast<T>(powers[p]);
  return tail;
}

}  // namespace

template <class T>
const NormalTail<T>& NormalTail<T>::get() {
  static const NormalTail tail = interpolate<T>();
  return tail;
}
template struct NormalTail<float>;
template struct NormalTail<double>;

}  // namespace orthant::kernels
