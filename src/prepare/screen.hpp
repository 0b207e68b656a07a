#pragma once

#include "prepare/survey.hpp"
#include "samples/samples.hpp"

namespace orthant::prepare {

struct Screened {
  samples::Samples samples;
  /// Among all that are held out.
  Index saturated;
};

/// Holds out saturated samples, flat stretches and gross faults, before anything is derived from
/// the moments; a rare source stays. What is ordinary is learned from a small subset, so clean data
/// costs no pass, unless it is too wide for a covariance: then it costs one.
/// @param all The scaled channels.
/// @param saturated How many an earlier round found.
Screened screen(samples::Samples all, const Survey& survey, Index saturated);

}  // namespace orthant::prepare
