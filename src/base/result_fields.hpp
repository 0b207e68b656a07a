#pragma once

#include <orthant/result.hpp>

/// How results travel between ranks: see `Archive`.
namespace orthant {

void serialize(auto& archive, SourcePrior& prior) {
  archive(prior.name, prior.weights, prior.means, prior.variances, prior.scale, prior.precision);
}

void serialize(auto& archive, NoisyModel& noisy) {
  archive(noisy.noise_covariance, noisy.priors, noisy.e_step);
}

void serialize(auto& archive, Coordinate& coordinate) {
  archive(coordinate.name, coordinate.unit, coordinate.values, coordinate.first, coordinate.step);
}

void serialize(auto& archive, Reading& reading) {
  archive(reading.inputs, reading.masks, reading.fit_masks, reading.join, reading.channel_axes,
          reading.fill_value, reading.channel_names, reading.channel_coordinate,
          reading.sample_coordinates, reading.invert_masks, reading.invert_fit_masks);
}

void serialize(auto& archive, Timing::Part& part) {
  archive(part.activity, part.seconds, part.imbalance);
}

void serialize(auto& archive, Timing& timing) {
  archive(timing.parts, timing.seconds, timing.collectives, timing.ranks, timing.threads);
}

void serialize(auto& archive, Model& model) {
  archive(model.mixing, model.unmixing, model.whitening, model.offset, model.mean, model.deviation,
          model.channels_used, model.noisy, model.method, model.reading, model.file,
          model.protected_files, model.levels, model.level_keys, model.endmembers,
          model.channel_weights, model.source_names);
}

void serialize(auto& archive, Restart& run) {
  archive(run.mixing, run.angles, run.termination, run.objective, run.iterations);
}

void serialize(auto& archive, Result& result) {
  Summary& summary = result.summary;
  archive(result.model, summary.termination, summary.samples, summary.invalid_samples,
          summary.masked_samples, summary.outliers, summary.saturated_samples, summary.rank,
          summary.iterations, summary.objective, summary.passes, summary.seconds,
          summary.eigenvalues, summary.notes, summary.doubts, summary.doubted_sources,
          summary.ambiguity, summary.figures, summary.choices, summary.selection, summary.history,
          summary.restarts, summary.stability, summary.options, summary.timing);
}

}  // namespace orthant
