#pragma once

#include <orthant/table.hpp>
#include <variant>
#include <vector>

namespace orthant::kernels {

/// y = matrix z + bias, for a stored sample z.
struct AffineMap {
  Table matrix;
  std::vector<double> bias;

  Index outputs() const { return matrix.rows; }
  friend void fields(auto& archive, AffineMap& map) { archive(map.matrix, map.bias); }
};

// A request says which sums a pass takes over the samples. Each lists them in order, for k
// outputs; matrices are row by row.

/// y y' (k x k, lower triangle), y (k).
struct MomentSums {
  AffineMap map;

  Index size() const { return map.outputs() * (map.outputs() + 1); }
  friend void fields(auto& archive, MomentSums& sums) { archive(sums.map); }
};

/// With f = min(0, y): f y' (k x k), [y < 0] (k), and if asked f f' (k x k, lower triangle).
struct NegativeSums {
  AffineMap map;
  bool with_outer_product = false;

  Index size() const { return map.outputs() * (map.outputs() * (with_outer_product ? 2 : 1) + 1); }
  friend void fields(auto& archive, NegativeSums& sums) {
    archive(sums.map, sums.with_outer_product);
  }
};

/// With g = tanh y: g y' (k x k), g^2 (k).
struct TanhSums {
  AffineMap map;

  Index size() const { return map.outputs() * (map.outputs() + 1); }
  friend void fields(auto& archive, TanhSums& sums) { archive(sums.map); }
};

using Request = std::variant<MomentSums, NegativeSums, TanhSums>;

inline Index sum_count(const Request& request) {
  return std::visit([](const auto& sums) { return sums.size(); }, request);
}

}  // namespace orthant::kernels
