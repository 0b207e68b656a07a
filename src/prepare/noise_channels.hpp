#pragma once

#include "prepare/whitening.hpp"
#include "samples/samples.hpp"

namespace orthant::prepare {

/// A variance that is this many times another is of a different order: five times the deviation.
constexpr double loud_ratio = 30;

/// Loosely: uniform noise passes, and a line that only one channel sees does not.
bool looks_like_noise(const Vector& values);

/// Among channels that follow each other closely, as a spectrum's do, a loud Gaussian one that
/// follows none is only noise, and would take a source's place among the principal axes. This
/// lowers such channels' weights until they are as quiet as the others' noise, and adds a note.
void discount_noise_channels(const samples::Samples& scaled, Channels& channels, Span& span);

}  // namespace orthant::prepare
