#include "parallel/order_free_sum.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace orthant::parallel {
namespace {

using Cell = OrderFreeSum::Cell;

constexpr int digit_bits = 32;
constexpr int fraction_bits = 52;
constexpr int exponent_bias = 1075;  // |x| = mantissa * 2^(exponent - bias)
constexpr std::int64_t not_finite = 1000;

Cell split(double term) {
  const auto bits = std::bit_cast<std::uint64_t>(term);
  const auto exponent = static_cast<int>(bits >> fraction_bits & 0x7ff);
  if (exponent == 0x7ff) return {.position = not_finite};
  const std::uint64_t fraction = bits & ((std::uint64_t{1} << fraction_bits) - 1);
  const std::uint64_t mantissa =
      exponent == 0 ? fraction << 1 : fraction | std::uint64_t{1} << fraction_bits;
  const int shift = exponent % digit_bits;
  const std::uint64_t upper = mantissa >> (digit_bits - shift);
  const std::int64_t sign = std::bit_cast<std::int64_t>(bits) >> 63 | 1;
  return {exponent / digit_bits,
          {sign * static_cast<std::uint32_t>(mantissa << shift),
           sign * static_cast<std::uint32_t>(upper),
           sign * static_cast<std::int64_t>(upper >> digit_bits)}};
}

inline void add_cell(Cell& sum, const Cell& term) {
  if (term.position > sum.position) [[unlikely]] {
    for (auto gap = std::min<std::int64_t>(term.position - sum.position, 3); gap > 0; --gap)
      sum.digits = {sum.digits[1], sum.digits[2], 0};
    sum.position = term.position;
  }
  // Masks, as neighbouring terms straddle a position too often for a branch.
  const std::int64_t gap = sum.position - term.position;
  const std::int64_t level = -std::int64_t{gap == 0};
  const std::int64_t one_below = -std::int64_t{gap == 1};
  const std::int64_t two_below = -std::int64_t{gap == 2};
  const auto& [low, middle, high] = term.digits;
  sum.digits[0] += (low & level) | (middle & one_below) | (high & two_below);
  sum.digits[1] += (middle & level) | (high & one_below);
  sum.digits[2] += high & level;
}

double round_to_double(const Cell& cell) {
  if (cell.position == not_finite) return std::numeric_limits<double>::quiet_NaN();
  constexpr long double base = 0x1p32L;
  const long double total = (cell.digits[2] * base + cell.digits[1]) * base + cell.digits[0];
  return std::ldexp(static_cast<double>(total),
                    static_cast<int>(cell.position) * digit_bits - exponent_bias);
}

}  // namespace

void OrderFreeSum::Cell::merge(const Cell& other) { add_cell(*this, other); }

void OrderFreeSum::add(std::span<const double> terms) {
  for (std::size_t i = 0; i < terms.size(); ++i) add_cell(cells_[i], split(terms[i]));
}

void OrderFreeSum::merge(const OrderFreeSum& other) {
  for (std::size_t i = 0; i < cells_.size(); ++i) add_cell(cells_[i], other.cells_[i]);
}

std::vector<double> OrderFreeSum::values() const {
  std::vector<double> result(cells_.size());
  std::transform(cells_.begin(), cells_.end(), result.begin(), round_to_double);
  return result;
}

}  // namespace orthant::parallel
