#pragma once

#include "prepare/survey.hpp"
#include "samples/samples.hpp"

namespace orthant::prepare {

struct Screened {
  samples::Samples samples;
  /// Among all that are held out.
  Index saturated;
};

/// Holds out saturated samples and gross outliers, before anything is derived from the moments.
/// Both are learned from a small subset, so clean data costs no pass.
/// @param channels The scaled channels, with their covariance.
/// @param saturated How many an earlier round found.
Screened screen(const samples::Population& channels, Index saturated);

/// The same for gross outliers alone, where the channels are too many for a covariance: they are
/// sought along a few random directions.
samples::Samples screen_wide(const samples::Samples& all, const Survey& survey);

}  // namespace orthant::prepare
