#pragma once

#include <memory>
#include <orthant/result.hpp>

#include "linalg/matrix.hpp"
#include "samples/output.hpp"
#include "samples/reduction.hpp"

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
  /// The source to read in its place, if a noisy model integrates its gaps out.
  std::unique_ptr<samples::Source> with_gaps;
  /// Per valid sample, under a noisy model.
  std::optional<double> log_likelihood;
};

/// Collective. A noisy model reads the source for its likelihood.
Applied apply_model(const samples::Team& team, const Model& model, const samples::Source& source,
                    Precision precision);

}  // namespace orthant::pipeline

namespace orthant {

void fields(auto& archive, SourcePrior& prior) {
  archive(prior.name, prior.weights, prior.means, prior.variances, prior.scale, prior.precision);
}

void fields(auto& archive, NoisyModel& noisy) {
  archive(noisy.noise_covariance, noisy.priors, noisy.e_step);
}

void fields(auto& archive, Model& model) {
  archive(model.mixing, model.unmixing, model.whitening, model.offset, model.mean, model.deviation,
          model.channels_used, model.noisy);
}

void fields(auto& archive, Result& result) {
  Summary& summary = result.summary;
  archive(result.model, summary.termination, summary.samples, summary.invalid_samples,
          summary.masked_samples, summary.outliers, summary.saturated_samples, summary.rank,
          summary.iterations, summary.objective, summary.passes, summary.seconds,
          summary.eigenvalues, summary.notes, summary.figures, summary.choices, summary.selection,
          summary.history);
}

}  // namespace orthant
