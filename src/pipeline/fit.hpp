#pragma once

#include <orthant/options.hpp>
#include <orthant/result.hpp>

#include "kernels/requests.hpp"
#include "pipeline/checkpoint.hpp"
#include "pipeline/resources.hpp"
#include "samples/source.hpp"
#include "samples/store.hpp"

namespace orthant::pipeline {

/// A result, with what is needed to write the sources without reading the input again.
struct Fit {
  Result result;
  samples::Store store;
  kernels::Readout readout;
};

/// Throws `InputError` for options that are out of range or that the method would ignore.
void check_options(const Options& options);

/// Refuses what can be seen to fail before any sample is read.
void check_against_shape(const samples::Source& source, const Options& options);

/// Surveys, whitens and separates a source. Collective; the checkpointer counts on the root only.
Fit fit(const samples::Team& team, const samples::Source& source, const Options& options,
        Checkpointer& checkpointer);

}  // namespace orthant::pipeline
