#pragma once

#include <orthant/options.hpp>
#include <orthant/result.hpp>

#include "kernels/requests.hpp"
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

/// Collective.
samples::Team make_team(const parallel::Communicator& comm, const Options& options);

/// Surveys, whitens and separates a source. Collective.
Fit fit(const samples::Team& team, const samples::Source& source, const Options& options);

}  // namespace orthant::pipeline
