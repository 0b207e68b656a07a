#include "pipeline/restarts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numbers>

#include "linalg/dense.hpp"
#include "metrics/metrics.hpp"
#include "pipeline/methods.hpp"
#include "samples/selections.hpp"

namespace orthant::pipeline {
namespace {

/// Each run sees one piece of the samples in `stride`.
struct Parts {
  Index stride = 2;
  Index length = 1;

  Parts(Index samples, Index k) {
    // Halves share too much: a chance pattern in the whole would repeat in both. But a run needs
    // some tens of samples per unknown.
    stride = std::clamp<Index>(samples / std::max<Index>(2500, 30 * k * k), 2, 8);
    // Neighbours in a picture or a recording are alike, so single samples would not vary the data.
    length = std::max<Index>(samples / stride / 256, 1);
  }
};

/// @param seconds Spent before this run.
Options options_of_run(Options options, Index run, double seconds) {
  options.seed = parallel::Random(options.seed, parallel::Random::Purpose::restart, run).bits();
  if (options.init != Init::random) options.init = Init::automatic;
  options.initial_mixing = options.true_mixing = std::nullopt;
  options.on_note = nullptr;
  if (options.on_iteration) {
    options.on_iteration = [show = options.on_iteration, runs = options.restarts, run,
                            seconds](Iteration step) {
      step.seconds += seconds;
      step.stage = fmt::format("restart {} of {}", run + 1, runs);
      step.progress = 0;
      show(step);
    };
  }
  return options;
}

/// Orders and signs a run's columns as the model's, and measures their angles.
void match(const Model& model, const Matrix& found, Restart& run) {
  const Vector scales = reciprocals(to_vector(model.deviation));
  const Matrix mixing = scales.asDiagonal() * to_matrix(model.mixing);
  const linalg::Svd parts = linalg::svd(mixing);
  const Index rank = (parts.values.array() > 1e-12 * parts.values(0)).count();
  const Matrix to_axes =
      parts.values.head(rank).cwiseInverse().asDiagonal() * parts.left.leftCols(rank).transpose();
  const Matrix own = (to_axes * mixing).colwise().normalized();
  const Matrix other = (to_axes * (scales.asDiagonal() * found)).colwise().normalized();
  const Matrix cosines = other.transpose() * own;
  const std::vector<Index> partner = metrics::best_matching(cosines);
  Matrix matched = to_matrix(run.mixing);
  for (Index i = 0; i < mixing.cols(); ++i) {
    if (partner[i] < 0) continue;
    const double cosine = cosines(partner[i], i);
    matched.col(i) = std::copysign(1.0, cosine) * found.col(partner[i]);
    // The whole angle would grow with the number of sources; the largest part of it does not.
    const Vector change = other.col(partner[i]) - cosine * own.col(i);
    run.angles[i] = std::atan2((own.transpose() * change).cwiseAbs().maxCoeff(), std::abs(cosine)) *
                    180 / std::numbers::pi;
  }
  run.mixing = to_table(matched);
}

Restart run_once(const samples::Samples& part, const Frame& frame, const Model& model,
                 const Options& options, optimize::Trail trail) {
  const Index k = model.mixing.columns;
  Restart run{to_table(Matrix::Constant(model.mixing.rows, k, std::nan(""))),
              std::vector<double>(k, 90), Termination::stalled, std::nan("")};
  if (part.count() <= k) return run;
  Journal journal(options);
  const std::unique_ptr<Separator> separator =
      method_of(options).make_separator(frame, options, journal);
  optimize::Monitor monitor = journal.monitor(part, separator->projection(), std::move(trail));
  try {
    const Separation separation = separator->separate(part, monitor, Separator::Scope::part);
    const Matrix found = to_matrix(separation.model.mixing);
    if (found.allFinite()) match(model, found, run);
    run.termination = separation.outcome.termination;
    run.objective = separation.outcome.objective;
  } catch (const linalg::Breakdown&) {
    // A part may lack a rare source altogether. That is an outcome, and counts against them all.
  } catch (const InputError&) {
    // So is a fixed step that diverges on it.
  }
  run.iterations = monitor.iterations();
  return run;
}

void summarize(Journal& journal, const Parts& parts) {
  Summary& summary = journal.summary();
  Vector mean = Vector::Zero(summary.restarts[0].mixing.columns);
  for (const Restart& run : summary.restarts)
    mean += to_vector(run.angles) / static_cast<double>(summary.restarts.size());
  summary.stability = to_list((1 - mean.array() / 45).max(0));
  summary.figures["restart_share"] = 1 / static_cast<double>(parts.stride);
  std::vector<Index> unstable;
  for (Index i = 0; i < mean.size(); ++i)
    if (summary.stability[i] < least_stability) unstable.push_back(i);
  journal.note(fmt::format(
      "over {} restarts on 1/{} of the samples each, {}", summary.restarts.size(), parts.stride,
      unstable.empty() ? "every source is stable"
                       : fmt::format("these sources are unstable: {}", fmt::join(unstable, ", "))));
}

}  // namespace

void measure_stability(const samples::Team& team, const samples::Store& store, Frame frame,
                       const Model& model, const Options& options, Checkpointer& checkpointer,
                       Journal& journal) {
  const std::vector<Restart>& runs = checkpointer.position().restarts;
  std::array<Index, 3> counts{store.local_count(), model.mixing.columns, std::ssize(runs)};
  team.comm.sum(counts);  // the last two are zero off the root
  const auto [count, k, done] = counts;
  const Parts parts(count, k);
  if (options.most_sources) frame.sources = k;  // the count that BIC chose
  for (Index run = done; run < options.restarts; ++run) {
    const Options own = options_of_run(options, run, journal.seconds());
    samples::Store part = [&] {
      const auto timing = team.comm.spend(parallel::Activity::passes);
      return samples::draw_subset(team, store, parts.stride, own.seed, parts.length);
    }();
    samples::run_on_root(team, part, own.seed, [&](const samples::Samples& samples) {
      checkpointer.finish_restart(
          run_once(samples, frame, model, own, checkpointer.restart_trail()));
    });
  }
  team.comm.on_root([&] {
    journal.summary().restarts = runs;
    summarize(journal, parts);
  });
}

}  // namespace orthant::pipeline
