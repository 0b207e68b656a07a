#pragma once

#include <optional>

#include "prepare/noise_floor.hpp"

namespace orthant::prepare {

/// The weights of the channels under which the noise is most even, and what they show.
struct Noise {
  enum class Metric {
    given,   ///< The frame's own weights.
    photon,  ///< A channel's noise variance is in proportion to its mean.
    own,     ///< Each channel has a level of its own.
  };
  Metric metric = Metric::given;
  Spectrum spectrum;
  std::optional<Floor> floor;
};

/// Tries the metrics in order, from the fewest assumptions to the most. Without a floor in any, the
/// given one stays, unless the channels are plainly in unlike units. Wide data has no other.
Noise find_noise(const Frame& frame);

/// Whether, under the frame's weights, loud channels could take a source's place among the first k
/// principal axes. It costs next to nothing.
bool noise_may_displace_sources(const Frame& frame, Index k);

}  // namespace orthant::prepare
