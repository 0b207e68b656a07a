#pragma once

#include <orthant/option_table.hpp>

#include "base/timer.hpp"
#include "io/results/claim.hpp"
#include "linalg/blas_threads.hpp"
#include "samples/source.hpp"
#include "samples/team.hpp"

namespace orthant::pipeline {

/// What one call of the public API works in. Making it is collective, and checks each option's
/// value.
struct Context {
  Context(const Communicator& communicator, Job given);

  /// Lists the files that the job names, with those of `others`. On the root only, unless each
  /// rank has its own input.
  io::ReadFiles read_files(const io::ReadFiles& others = {}) const;
  /// Collective.
  Timing timing() const;

  Stopwatch stopwatch;
  Job job;
  parallel::Ranks comm;
  samples::Team team;
  /// What was done to the matrices that options name, in words.
  std::vector<std::string> notes;
  linalg::BlasThreads serial_blas{1};
};

/// Reads the matrices that options name, puts known spectra on the channels of the input, and
/// checks the options together. Collective.
/// @param may_read_samples Otherwise a truth's sources are not read.
void complete_options(Context& context, const samples::Source& source, const Reading& reading,
                      bool may_read_samples);

}  // namespace orthant::pipeline
