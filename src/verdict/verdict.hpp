#pragma once

#include <orthant/result.hpp>

#include "methods/assumptions.hpp"
#include "methods/separator.hpp"
#include "prepare/frame.hpp"
#include "verdict/mixing.hpp"
#include "verdict/sources.hpp"

/// What speaks against a result. It all runs on the root.
namespace orthant::verdict {

/// What the fitted samples show of a model. It is empty if the model is not finite.
struct Evidence {
  methods::Assumptions assumptions;
  SourceEvidence sources;
  MixingEvidence mixing;
  /// If fractions are wanted: what some samples' amounts of the endmembers sum to, unconstrained.
  Vector sums_of_amounts;
};

Evidence examine(const prepare::Frame& frame, const methods::Separation& separation,
                 const methods::Assumptions& assumptions);

/// Writes the summary's `doubts` and `doubted_sources`, and the figures behind them. Its
/// termination, stability and ambiguity count as evidence too.
void judge(const Evidence& evidence, Summary& summary);

}  // namespace orthant::verdict
