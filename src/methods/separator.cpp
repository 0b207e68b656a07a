#include "methods/separator.hpp"

#include <algorithm>
#include <numeric>

namespace orthant::methods {

std::vector<Index> order_by_variance(const Matrix& mixing, Index held) {
  const Vector explained = mixing.colwise().squaredNorm();
  std::vector<Index> order(mixing.cols());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin() + held, order.end(),
                   [&](Index a, Index b) { return explained(a) > explained(b); });
  return order;
}

double conventional_sign(const Vector& column, double skewness) {
  const double lead = std::abs(skewness) > 0.5 ? skewness : column.maxCoeff() + column.minCoeff();
  return lead < 0 ? -1 : 1;
}

}  // namespace orthant::methods
