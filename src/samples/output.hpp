#pragma once

#include <functional>

#include "samples/reduction.hpp"
#include "samples/store.hpp"

namespace orthant::samples {

/// Takes the outputs of consecutive samples, from the global index `first`; invalid samples have
/// NaN. Several threads may call at once, in any order.
using Sink = std::function<void(Index first, const kernels::Rows& outputs)>;

/// Sends `readout` of this rank's stored samples to `sink`. Local.
void emit(int threads, const Store& store, const kernels::Readout& readout, const Sink& sink);

/// The same, straight from raw samples, holding only a few blocks at a time. Local.
void emit(int threads, const Source& source, const Reduction& reduction, Precision precision,
          const kernels::Readout& readout, const Sink& sink);

}  // namespace orthant::samples
