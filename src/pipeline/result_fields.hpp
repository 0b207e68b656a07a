#pragma once

#include <orthant/result.hpp>

/// How results travel between ranks: see `parallel::Archive`.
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

void fields(auto& archive, Restart& run) {
  archive(run.mixing, run.angles, run.termination, run.objective, run.iterations);
}

void fields(auto& archive, Result& result) {
  Summary& summary = result.summary;
  archive(result.model, summary.termination, summary.samples, summary.invalid_samples,
          summary.masked_samples, summary.outliers, summary.saturated_samples, summary.rank,
          summary.iterations, summary.objective, summary.passes, summary.seconds,
          summary.eigenvalues, summary.notes, summary.figures, summary.choices, summary.selection,
          summary.history, summary.restarts, summary.stability);
}

}  // namespace orthant
