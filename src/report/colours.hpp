#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace orthant::report {

/// 0xRRGGBB
using Colour = std::uint32_t;

/// Okabe and Ito's, which colour-blind readers can tell apart; yellow is darker and black is grey,
/// so that each shows both on paper and in a composite. Further sources take them again, dashed.
inline constexpr std::array<Colour, 8> source_colours{0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7,
                                                      0xd55e00, 0x56b4e9, 0xd9c81e, 0x777777};

/// Of samples without a value; it lies on neither ramp.
inline constexpr Colour missing_colour = 0xb4b4b4;

/// Evenly spaced colours, from a map's low end to its high one: viridis, or one hue for each sign.
inline std::span<const Colour> ramp(bool is_signed) {
  static constexpr std::array<Colour, 9> rising{0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                                0x28ae80, 0x5ec962, 0xaddc30, 0xfde725};
  static constexpr std::array<Colour, 3> two_sided{0x184f9e, 0xffffff, 0xa50f28};
  if (is_signed) return two_sided;
  return rising;
}

}  // namespace orthant::report
