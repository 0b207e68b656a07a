#pragma once

#include "pipeline/checkpoint.hpp"
#include "pipeline/separator.hpp"
#include "samples/survey.hpp"

namespace orthant::pipeline {

/// From the shape alone, so that the result does not depend on the ranks. Throws `InputError` for
/// a choice that the options rule out.
Eigensolver choose_eigensolver(Index channels, const Options& options);

/// Finds the data's span and principal axes, and settles the number of sources.
/// Collective; the frame is on the root.
/// @param cache The survey's scaled samples.
Frame make_frame(const samples::Team& team, const samples::Source& source,
                 const samples::Survey& survey, samples::Store& cache, const Options& options,
                 bool may_use_gap, Checkpointer& checkpointer);

}  // namespace orthant::pipeline
