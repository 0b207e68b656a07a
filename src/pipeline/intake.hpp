#pragma once

#include <optional>

#include "pipeline/checkpoint.hpp"
#include "samples/gaps.hpp"

namespace orthant::pipeline {

/// A source, read into a store of scaled samples.
struct Intake {
  /// The source with its gaps flagged, and the scaling of its stored samples.
  struct Gaps {
    samples::GapSource source;
    kernels::Scaling scaling;
  };

  samples::Store store;
  samples::Survey survey;
  /// If missing values are to be integrated out.
  std::optional<Gaps> gaps;
};

/// Reads a source, and holds out its gross outliers. Collective.
Intake take_in(const samples::Team& team, const samples::Source& source, const Options& options,
               Checkpointer& checkpointer, Summary& summary);

}  // namespace orthant::pipeline
