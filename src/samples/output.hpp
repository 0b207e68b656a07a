#pragma once

#include "samples/projection.hpp"
#include "samples/store.hpp"

namespace orthant::samples {

/// Sends `readout` of this rank's raw samples to `sink`, holding only a few blocks at a time.
/// Local.
void emit(const Team& team, const Source& source, const Projection& projection, Precision precision,
          const kernels::Readout& readout, const Sink& sink);

}  // namespace orthant::samples
