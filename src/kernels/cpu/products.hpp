#pragma once

#include <algorithm>
#include <vector>

#include "kernels/block.hpp"
#include "kernels/requests.hpp"

/// The two matrix products that every tuned kernel is made of.
namespace orthant::kernels {

/// An affine map, rounded to the samples' type.
template <class T>
struct Weights {
  std::vector<T> matrix;
  std::vector<T> bias;

  explicit Weights(const AffineMap& map)
      : matrix(map.matrix.size()), bias(map.bias.begin(), map.bias.end()) {
    for (Index i = 0, next = 0; i < map.matrix.rows(); ++i)
      for (Index j = 0; j < map.matrix.cols(); ++j)
        matrix[next++] = static_cast<T>(map.matrix(i, j));
  }
  Index outputs() const { return std::ssize(bias); }
};

/// Memory that will be needed next. The products fetch it a line at a time between their
/// multiplications, so that computing and reading overlap.
struct Lookahead {
  const char* next = nullptr;
  const char* end = nullptr;
  /// With few rows the products are too short to fetch everything a line at a time.
  bool in_pairs = false;

  void fetch() {
    if (next >= end) return;
    __builtin_prefetch(next);
    if (in_pairs) __builtin_prefetch(next + 64);
    next += in_pairs ? 128 : 64;
  }
};

/// How many samples to take through all stages at once: longer rows need fewer horizontal sums,
/// but the panels must stay in the second-level cache.
constexpr Index group_samples(Index rows) { return rows <= 64 ? 1024 : 512; }

enum class Part { whole, lower_triangle };

template <class T>
struct Products {
  /// out = matrix in + bias, over whole tiles; zero past `samples`.
  void (*project)(const Weights<T>& weights, Panel<T> in, Panel<T> out, Index samples,
                  Lookahead& ahead);
  /// sums += a b', an a.rows x b.rows matrix, over whole tiles. Both panels have whole rows side
  /// by side. Under `lower_triangle`, entries above the diagonal are meaningless.
  void (*cross)(Panel<T> a, Panel<T> b, Index samples, Part part, double* sums, Lookahead& ahead);
  /// The same for min(0, a), which then need not be stored.
  decltype(cross) cross_negative;
};

const ForBothTypes<Products>& dispatched_products();

/// The products for the best instruction set of this CPU.
template <class T>
const Products<T>& products() {
  return std::get<Products<T>>(dispatched_products());
}

/// Calls `body(group, samples, ahead)` for each group of a block.
template <class T, class Body>
void for_each_group(const Block& block, Index group, const Body& body) {
  for (Index first = 0; first < block.samples; first += group) {
    const Index samples = std::min(group, block.samples - first);
    // Past the block's end lies, as a rule, the next block; a stray prefetch does no harm.
    const auto* next = reinterpret_cast<const char*>(block.panel<T>().at(0, first + samples));
    Lookahead ahead{next, next + group * block.rows * sizeof(T), block.rows <= 6};
    body(block.panel<T>().from(first), samples, ahead);
  }
}

}  // namespace orthant::kernels
