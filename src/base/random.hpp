#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace orthant {

/// Random numbers that depend only on a seed, a purpose and an index, such as a sample's, so that
/// any rank can draw them. The generator is SplitMix64.
class Random {
 public:
  enum class Purpose : std::uint64_t {
    subset = 1,
    start,
    mixing,
    sources,
    noise,
    picture,
    restart,
    checksum
  };

  Random(std::uint64_t seed, Purpose purpose, std::uint64_t index = 0)
      : state_(mix(mix(mix(seed) + static_cast<std::uint64_t>(purpose)) + index)) {}

  std::uint64_t bits() { return mix(state_ += 0x9e3779b97f4a7c15); }
  /// Strictly between 0 and 1.
  double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }
  double exponential() { return -std::log(uniform()); }
  double normal() {
    const double radius = std::sqrt(2 * exponential());
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  static std::uint64_t mix(std::uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
  }

  std::uint64_t state_;
};

}  // namespace orthant
