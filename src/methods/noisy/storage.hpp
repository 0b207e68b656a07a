#pragma once

#include <orthant/result.hpp>

#include "base/record.hpp"

/// The noisy model's parts of a result file, which docs/results.md describes.
namespace orthant::noisy {

void write_noisy(Record& file, const NoisyModel& noisy);
NoisyModel read_noisy(const Record& file, Index d, Index k);

}  // namespace orthant::noisy
