#pragma once

#include <memory>
#include <orthant/result.hpp>

#include "linalg/matrix.hpp"
#include "pipeline/result_fields.hpp"
#include "samples/output.hpp"
#include "samples/reduction.hpp"
#include "samples/survey.hpp"

namespace orthant::pipeline {

/// The reduction of scaled samples to z = matrix (x - mean).
samples::Reduction centred_reduction(kernels::Scaling scaling, const Matrix& matrix,
                                     const Vector& mean, const Vector& deviation);

/// The same for a `GapSource`, for a matrix with a row per used channel: z, and then those
/// channels' flags.
samples::Reduction reduction_with_gaps(kernels::Scaling scaling, const Matrix& matrix,
                                       const Vector& mean, const Vector& deviation,
                                       const std::vector<Index>& used);

/// How a model turns raw samples into sources.
struct Application {
  samples::Reduction reduction;
  kernels::Readout readout;

  friend void fields(auto& archive, Application& application) {
    archive(application.reduction, application.readout);
  }
};

/// Throws `InputError` if `source` has other channels than the model.
Application prepare_application(const Model& model, const samples::Source& source);

/// A model, ready to be applied to a source.
struct Applied {
  Application application;
  /// What to read: the source itself, or `with_gaps` if a noisy model integrates its gaps out.
  const samples::Source* source = nullptr;
  std::unique_ptr<samples::Source> with_gaps;
  /// Under a noisy model.
  std::optional<samples::Survey> survey;
};

/// Collective. A noisy model reads the source, to see whether it has gaps.
Applied apply_model(const samples::Team& team, const Model& model, const samples::Source& source);

/// Per valid sample, under a noisy model. Collective: one read.
std::optional<double> log_likelihood(const samples::Team& team, const Model& model,
                                     const Applied& applied, Precision precision);

}  // namespace orthant::pipeline
