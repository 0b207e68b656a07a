#pragma once

#include "pipeline/checkpoint.hpp"
#include "pipeline/separator.hpp"
#include "samples/store.hpp"

namespace orthant::pipeline {

/// Repeats a fit on parts of its stored samples, and adds the runs and each source's stability to
/// the journal. Collective; the frame and the model are on the root.
void measure_stability(const samples::Team& team, const samples::Store& store, Frame frame,
                       const Model& model, const Options& options, Checkpointer& checkpointer,
                       Journal& journal);

}  // namespace orthant::pipeline
