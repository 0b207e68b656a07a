#pragma once

#include <array>
#include <cstdint>
#include <orthant/table.hpp>
#include <span>
#include <vector>

namespace orthant::parallel {

/// Sums of doubles whose bits depend neither on the order nor on the grouping of the terms.
///
/// Each term is cut into 32-bit digits at fixed binary positions, and each position is summed as
/// an integer. An entry keeps the three positions that its largest term covers, so that term is
/// exact and no other loses more than the largest one's last bit. Holds 2^31 terms per entry.
class OrderFreeSum {
 public:
  struct Cell {
    std::int64_t position = 0;  ///< Of digits[0]; `not_finite` once a NaN or infinity was added.
    std::array<std::int64_t, 3> digits{};

    void merge(const Cell& other);
  };

  explicit OrderFreeSum(Index size) : cells_(size) {}

  void add(std::span<const double> terms);
  void merge(const OrderFreeSum& other);
  /// NaN where a term was not finite.
  std::vector<double> values() const;
  std::span<Cell> cells() { return cells_; }

 private:
  std::vector<Cell> cells_;
};

}  // namespace orthant::parallel
