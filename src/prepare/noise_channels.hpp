#pragma once

#include "prepare/whitening.hpp"
#include "samples/samples.hpp"

namespace orthant::prepare {

/// Among channels that follow each other closely, as a spectrum's do, a loud Gaussian one that
/// follows none is only noise, and would take a source's place among the principal axes. This
/// lowers such channels' weights until they are as quiet as the others' noise, and adds a note.
void discount_noise_channels(const samples::Samples& scaled, Channels& channels, Span& span);

}  // namespace orthant::prepare
