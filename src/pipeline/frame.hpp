#pragma once

#include "pipeline/checkpoint.hpp"
#include "samples/survey.hpp"
#include "whiten/whitening.hpp"

namespace orthant::pipeline {

/// What the survey tells the root before any search.
struct Frame {
  std::string name;  ///< Of the input, for messages.
  whiten::Channels channels;
  whiten::Span span;
  whiten::Axes axes;
  Index sources = 0;
  /// Whether `sources` came from a gap in the spectrum, which says nothing for signed data.
  bool rests_on_gap = false;
  /// See `samples::Survey`.
  Vector presence;
};

/// The largest number of sources that the options name, in whatever way.
std::optional<Index> given_count(const Options& options);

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
