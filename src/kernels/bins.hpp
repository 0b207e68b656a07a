#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <orthant/table.hpp>

namespace orthant::kernels {

/// Histogram bins for magnitudes: even up to `core`, and from there doubling in width with each
/// octave. A bin's number is just the leading bits of a float. The last bin takes all beyond.
struct Bins {
  float core = 1;
  int bits = 0;  ///< log2 of the bins per octave
  int octaves = 0;

  friend void serialize(auto& archive, Bins& bins) { archive(bins.core, bins.bits, bins.octaves); }
  Index count() const { return Index{octaves} << bits; }
  std::uint32_t index(float magnitude) const {
    const auto pattern = std::bit_cast<std::uint32_t>(magnitude * (1 / core) + 1);
    return std::min<std::uint32_t>((pattern - std::bit_cast<std::uint32_t>(1.0F)) >> (23 - bits),
                                   (octaves << bits) - 1);
  }
  /// Where a bin begins.
  double start(Index bin) const {
    const auto offset = static_cast<std::uint32_t>(bin) << (23 - bits);
    return core * (std::bit_cast<float>(std::bit_cast<std::uint32_t>(1.0F) + offset) - 1.0);
  }
};

}  // namespace orthant::kernels
