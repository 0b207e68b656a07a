#pragma once

#include "checkpoint/checkpointer.hpp"
#include "prepare/frame.hpp"
#include "samples/store.hpp"

namespace orthant::pipeline {

/// Repeats a fit on parts of its stored samples, and adds the runs and each source's stability to
/// the summary. Collective; the frame and the model are on the root.
void measure_stability(const samples::Team& team, const samples::Store& store, prepare::Frame frame,
                       const Model& model, const Options& options,
                       checkpoint::Checkpointer& checkpointer, Summary& summary);

}  // namespace orthant::pipeline
