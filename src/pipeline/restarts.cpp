#include "pipeline/restarts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "linalg/dense.hpp"
#include "methods/method.hpp"
#include "metrics/stability.hpp"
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

Options options_of_run(Options options, Index run) {
  options.seed = Random(options.seed, Random::Purpose::restart, run).bits();
  if (options.init != Init::random) options.init = Init::automatic;
  options.initial_mixing = options.true_mixing = std::nullopt;
  options.on_note = nullptr;
  if (options.on_iteration) {
    options.on_iteration = [show = options.on_iteration, runs = options.restarts,
                            run](Iteration step) {
      step.stage = fmt::format("restart {} of {}", run + 1, runs);
      step.progress = 0;
      show(step);
    };
  }
  return options;
}

/// @param seconds Spent before this run.
Restart run_once(const samples::Samples& part, const prepare::Frame& frame, const Model& model,
                 const Options& options, optimize::Trail trail, double seconds) {
  const Index k = model.mixing.columns;
  Restart run{to_table(Matrix::Constant(model.mixing.rows, k, std::nan(""))),
              std::vector<double>(k, 90), Termination::stalled, std::nan("")};
  if (part.count() <= k) return run;
  Summary summary{.seconds = seconds};
  const std::unique_ptr<methods::Separator> separator =
      methods::definition_of(options.method).separator(frame, options);
  optimize::Monitor monitor(options, summary, part, std::move(trail));
  try {
    const methods::Separation separation = separator->separate({part, true}, monitor).value();
    const Matrix found = to_matrix(separation.model.mixing);
    if (found.allFinite()) metrics::match_run(model, found, run);
    run.termination = separation.outcome.termination;
    run.objective = separation.outcome.objective;
  } catch (const linalg::Breakdown&) {
    // A part may lack a rare source altogether. That is an outcome, and counts against them all.
  } catch (const InputError&) {
    // So is a fixed step that diverges on it.
  }
  run.iterations = summary.iterations;
  return run;
}

void summarize(const Options& options, const Parts& parts, Summary& summary) {
  summary.stability = metrics::stability_of(summary.restarts);
  summary.figures["restart_share"] = 1 / static_cast<double>(parts.stride);
  std::vector<Index> unstable;
  for (Index i = 0; i < std::ssize(summary.stability); ++i)
    if (summary.stability[i] < least_stability) unstable.push_back(i);
  optimize::add_note(options, summary,
                     fmt::format("over {} restarts on 1/{} of the samples each, {}",
                                 summary.restarts.size(), parts.stride,
                                 unstable.empty() ? "every source is stable"
                                                  : fmt::format("these sources are unstable: {}",
                                                                fmt::join(unstable, ", "))));
}

}  // namespace

void measure_stability(const samples::Team& team, const samples::Store& store, prepare::Frame frame,
                       const Model& model, const Options& options,
                       checkpoint::Checkpointer& checkpointer, Summary& summary) {
  const std::vector<Restart>& runs = checkpointer.restarts();
  const samples::Selection fitted(store);
  std::array<Index, 3> counts{fitted.count(), model.mixing.columns, std::ssize(runs)};
  team.comm.sum(counts);  // the last two are zero off the root
  const auto [count, k, done] = counts;
  const Parts parts(count, k);
  if (options.most_sources) frame.sources = k;  // the count that BIC chose
  for (Index run = done; run < options.restarts; ++run) {
    const Options own = options_of_run(options, run);
    samples::Store part = [&] {
      const auto timing = team.comm.spend(Activity::passes);
      return samples::draw_subset(team, fitted, parts.stride, own.seed, parts.length);
    }();
    samples::run_on_root(team, part, own.seed, [&](const samples::Samples& samples) {
      checkpointer.finish_restart(run_once(samples, frame, model, own, checkpointer.restart_trail(),
                                           checkpointer.seconds()));
    });
  }
  team.comm.on_root([&] {
    summary.restarts = runs;
    summarize(options, parts, summary);
  });
}

}  // namespace orthant::pipeline
