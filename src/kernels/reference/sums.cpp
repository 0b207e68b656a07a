#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "kernels/kernel.hpp"

namespace orthant::kernels {
namespace {

using Values = std::vector<double>;

Values stored(const Block& block, Index sample) {
  Values z(block.rows);
  with_type(block.precision, [&]<class T>(T) {
    for (Index j = 0; j < block.rows; ++j) z[j] = *block.panel<T>().at(j, sample);
  });
  return z;
}

Values outputs(const AffineMap& map, const Block& block, Index sample) {
  const Values z = stored(block, sample);
  Values y = map.bias;
  for (Index i = 0; i < map.outputs(); ++i)
    for (Index j = 0; j < block.rows; ++j) y[i] += map.matrix(i, j) * z[j];
  return y;
}

void add_outer_product(const Values& left, const Values& right, double*& sums) {
  for (const double a : left)
    for (const double b : right) *sums++ += a * b;
}

void add_sample(const MomentSums& /*request*/, const Values& y, double* sums) {
  add_outer_product(y, y, sums);
  for (const double value : y) *sums++ += value;
}

void add_sample(const NegativeSums& request, const Values& y, double* sums) {
  Values f = y;
  for (double& value : f) value = std::min(value, 0.0);
  add_outer_product(f, y, sums);
  for (const double value : y) *sums++ += value < 0 ? 1 : 0;
  for (const double value : f) *sums++ += value;
  for (const double value : f) {
    if (value < 0 && request.bins.count() > 0)
      ++sums[request.bins.index(static_cast<float>(-value))];
    sums += request.bins.count();
  }
  if (request.with_outer_product) add_outer_product(f, f, sums);
}

void add_sample(const TanhSums& /*request*/, const Values& y, double* sums) {
  Values g = y;
  for (double& value : g) value = std::tanh(value);
  add_outer_product(g, y, sums);
  for (const double value : g) *sums++ += value * value;
  for (const double value : y) *sums++ += std::log(std::cosh(value));
}

void add_sample(const HingeSums& request, const Values& y, double* sums) {
  Values g(y.size());
  for (Index i = 0; i < request.knots.rows; ++i)
    for (Index m = 0; m < request.knots.columns; ++m)
      g[i] += request.slopes(i, m) * std::max(y[i] - request.knots(i, m), 0.0);
  add_outer_product(g, y, sums);
}

void add_sample(const HistogramSums& request, const Values& y, double* sums) {
  const Bins& bins = request.bins;
  for (const double value : y) {
    Index bin = 0;
    while (bin + 1 < bins.count() && bins.start(bin + 1) <= std::abs(value)) ++bin;
    ++sums[bin + (value < 0 ? 0 : bins.count())];
    sums += 2 * bins.count();
  }
}

template <class Sums>
Kernel make_kernel(const Sums& request) {
  return [request](const Block& block, std::span<double> sums) {
    for (Index sample = 0; sample < block.samples; ++sample)
      add_sample(request, outputs(request.map, block, sample), sums.data());
  };
}

Kernel make_kernel(const CrossSums& request) {
  return [request](const Block& block, std::span<double> sums) {
    for (Index sample = 0; sample < block.samples; ++sample) {
      double* next = sums.data();
      add_outer_product(outputs(request.map, block, sample), stored(block, sample), next);
    }
  };
}

Kernel make_kernel(const PosteriorSums& /*request*/) {
  throw std::invalid_argument("the E-steps have no plain kernel");
}

}  // namespace

Kernel reference_kernel(const Request& request) {
  return std::visit([](const auto& sums) { return make_kernel(sums); }, request);
}

}  // namespace orthant::kernels
