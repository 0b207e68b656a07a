#pragma once

#include "checkpoint/checkpointer.hpp"
#include "pipeline/context.hpp"
#include "prepare/setup.hpp"
#include "samples/store.hpp"

namespace orthant::pipeline {

/// A result, on the root, with what is needed to give the sources without reading the input again.
struct Estimate {
  Result result;
  samples::Store store;
  kernels::Readout readout;
};

/// Surveys, prepares and separates a source. Collective.
Estimate estimate(const Context& context, const samples::Source& source, prepare::Setup setup,
                  checkpoint::Checkpointer& checkpointer);

/// Throws `InputError` for options that the shape rules out.
prepare::Setup setup_for(const parallel::Ranks& comm, const samples::Source& source,
                         const Options& options);

}  // namespace orthant::pipeline
