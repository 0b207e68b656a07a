#pragma once

#include <orthant/result.hpp>

#include "samples/output.hpp"
#include "samples/reduction.hpp"
#include "whiten/whitening.hpp"

namespace orthant::pipeline {

/// Scales the rows of an unmixing matrix for white samples to unit-variance outputs, and orders
/// them by the variance that they explain.
Matrix arrange_sources(const Matrix& unmixing, const whiten::Whitening& whitening);

/// The model in the data's units.
Model assemble_model(const Matrix& unmixing, const whiten::Whitening& whitening,
                     const whiten::Span& span, const whiten::Channels& channels);

/// The reduction of scaled samples to z = matrix (x - mean).
samples::Reduction centred_reduction(kernels::Scaling scaling, const Matrix& matrix,
                                     const Vector& mean, const Vector& deviation);

/// Sends a model's sources for this rank's share of `source` to `sink`. Local.
void apply_model(int threads, const Model& model, const samples::Source& source,
                 Precision precision, const samples::Sink& sink);

}  // namespace orthant::pipeline

namespace orthant {

void fields(auto& archive, Model& model) {
  archive(model.mixing, model.unmixing, model.whitening, model.offset, model.mean, model.deviation,
          model.channels_used);
}

void fields(auto& archive, Result& result) {
  Summary& summary = result.summary;
  archive(result.model, summary.termination, summary.samples, summary.invalid_samples, summary.rank,
          summary.iterations, summary.objective, summary.passes, summary.seconds,
          summary.eigenvalues, summary.notes, summary.history);
}

}  // namespace orthant
