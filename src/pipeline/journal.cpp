#include "pipeline/journal.hpp"

#include "metrics/metrics.hpp"
#include "nonneg/nonneg.hpp"

namespace orthant::pipeline {

void Journal::note(const std::string& text) {
  summary_.notes.push_back(text);
  if (options_.on_note) options_.on_note(text);
}

void Journal::notes(const std::vector<std::string>& texts) {
  for (const std::string& text : texts) note(text);
}

optimize::Monitor Journal::monitor(const samples::Samples& samples, const Matrix& projection,
                                   optimize::Trail trail) {
  Matrix white_mixing;  // the paper's V A
  if (options_.true_mixing) white_mixing = projection * to_matrix(*options_.true_mixing);
  const auto observe = [this, &samples, white_mixing](Iteration iteration,
                                                      const optimize::Monitor::Step& step) {
    iteration.passes = samples.passes();
    iteration.seconds = seconds();
    auto& history = summary_.history;
    history["objective"].push_back(iteration.objective);
    history["distance"].push_back(iteration.distance);
    history["stage"].push_back(static_cast<double>(iteration.stage_number));
    history["passes"].push_back(iteration.passes);
    history["seconds"].push_back(iteration.seconds);
    if (options_.true_mixing) {
      const Matrix transfer = step.unmixing() * white_mixing;
      history["e_orth"].push_back(metrics::orthogonality_error(transfer));
      history["e_perm"].push_back(metrics::permutation_error(transfer));
      history["amari"].push_back(
          transfer.rows() == transfer.cols() ? metrics::amari_distance(transfer) : std::nan(""));
      if (options_.method == Method::nonneg && !nonneg::is_refined(options_)) {
        history["e_mse"].push_back(2 * step.objective / static_cast<double>(transfer.rows()));
        history["e_white"].push_back(metrics::orthogonality_error(white_mixing));
      }
    }
    if (options_.on_iteration) options_.on_iteration(iteration);
  };
  const Index default_limit = options_.optimizer == Optimizer::lbfgs ? 5000 : 20'000;
  const auto state = [this, &samples](parallel::Archive& archive) {
    archive(summary_.history, summary_.notes);
    samples.archive_work(archive);
  };
  return {options_.max_iterations.value_or(default_limit),
          {observe, [this](const std::string& text) { note(text); }, state},
          std::move(trail)};
}

}  // namespace orthant::pipeline
