#pragma once

#include <orthant/result.hpp>

#include "samples/samples.hpp"
#include "samples/survey.hpp"

namespace orthant::pipeline {

/// Holds out saturated samples and gross outliers, before anything is derived from the moments.
/// Both are learned from a small subset, so clean data costs no pass. Counts the saturated ones in
/// `summary`, and tells whether any sample was held out.
/// @param channels The scaled channels, with their covariance.
bool screen(const samples::Population& channels, Summary& summary);

/// The same for gross outliers alone, where the channels are too many for a covariance: they are
/// sought along a few random directions.
bool screen_wide(const samples::Samples& all, const samples::Survey& survey);

}  // namespace orthant::pipeline
