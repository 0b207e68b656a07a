#pragma once

#include "pipeline/ends.hpp"
#include "samples/output.hpp"

namespace orthant::pipeline {

/// Delivers a model's sources, and what else of each sample the job's output asks for. Returns the
/// lack of fit, if it has computed abundances. Collective.
/// @param raw What abundances are computed from.
/// @param readout That of `sources`; it is made to give variances if those are wanted.
/// @param describe Writes everything small.
std::optional<double> deliver_sources(const Context& context, const Ends& ends, const Model& model,
                                      const samples::Source& raw, const samples::Columns& sources,
                                      kernels::Readout& readout,
                                      const std::function<void(Record&)>& describe);

}  // namespace orthant::pipeline
