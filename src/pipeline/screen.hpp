#pragma once

#include <orthant/result.hpp>

#include "samples/samples.hpp"

namespace orthant::pipeline {

/// Holds out saturated samples and gross outliers, before anything is derived from the moments.
/// Both are learned from a small subset, so clean data costs no pass. Counts the saturated ones in
/// `summary`, and tells whether any sample was held out.
/// @param channels The scaled channels, with their covariance.
bool screen(const samples::Population& channels, Summary& summary);

}  // namespace orthant::pipeline
