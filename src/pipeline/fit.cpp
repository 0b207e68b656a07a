#include "pipeline/fit.hpp"

#include "linalg/dense.hpp"
#include "names.hpp"
#include "pipeline/frame.hpp"
#include "pipeline/intake.hpp"
#include "pipeline/methods.hpp"
#include "pipeline/model.hpp"
#include "pipeline/restarts.hpp"

namespace orthant::pipeline {
namespace {

void record_traffic(const samples::Team& team, Index reads, Summary& summary) {
  std::array<Index, 2> bytes{team.storage.traffic->written, team.storage.traffic->read};
  team.comm.sum(bytes);
  summary.figures["input_reads"] = static_cast<double>(reads);
  summary.figures["scratch_bytes_written"] = static_cast<double>(bytes[0]);
  summary.figures["scratch_bytes_read"] = static_cast<double>(bytes[1]);
}

void record_input(const samples::Source& source, const samples::Survey& survey, const Frame& frame,
                  Journal& journal) {
  journal.notes(source.notes());
  journal.notes(survey.notes);
  journal.notes(frame.span.notes);
  Summary& summary = journal.summary();
  summary.samples = source.share().total_samples;
  summary.masked_samples = survey.masked_samples;
  summary.invalid_samples = summary.samples - survey.masked_samples - survey.valid_samples;
  summary.rank = frame.span.rank() + frame.span.unseen;
  summary.eigenvalues = to_list(frame.axes.variances);
  summary.figures["total_variance"] = frame.axes.variances.sum() + frame.span.unseen_variance;
}

/// Where a checkpoint cannot be followed exactly, the search starts from its estimate.
void adopt_start(const std::optional<Table>& start, const Frame& frame, Options& options,
                 Journal& journal) {
  if (!start || start->columns != frame.sources || options.most_sources) return;
  options.initial_mixing = start;
  journal.note(
      "the checkpoint is from another program, kind of CPU or ScaLAPACK grid, so the search starts "
      "again from its estimate");
}

/// None if a gap in the spectrum set the number of sources, and they then proved to be signed.
std::optional<Fit> attempt(const samples::Team& team, const samples::Source& source,
                           Options options, bool may_use_gap, Checkpointer& checkpointer) {
  const parallel::Communicator& comm = team.comm;
  const Eigensolver solver = choose_eigensolver(source.channels(), options);
  Journal journal(options, checkpointer.earlier_seconds());
  Summary& summary = journal.summary();
  Intake intake = take_in(team, source, options, checkpointer, summary);
  const Frame frame =
      make_frame(team, source, intake.survey, intake.store, options, may_use_gap, checkpointer);

  std::unique_ptr<Separator> separator;
  const samples::Reduction reduction = comm.on_root([&] {
    separator = method_of(options).make_separator(frame, options, journal);
    if (checkpointer.position().ignores_gap)
      journal.note("signed data keeps all its dimensions, so the fit starts again");
    record_input(source, intake.survey, frame, journal);
    if (intake.gaps)
      return reduction_with_gaps(intake.gaps->scaling, separator->projection(), frame.channels.mean,
                                 frame.channels.deviation, indices_of(frame.span.used));
    return centred_reduction(intake.survey.scaling, separator->projection(), frame.channels.mean,
                             frame.channels.deviation);
  });
  const bool has_read_again = samples::reduce_in_place(
      team, intake.gaps ? intake.gaps->source : source, reduction, intake.store);

  Position& position = checkpointer.position();
  const Index reads = position.earlier_reads + intake.survey.reads + (has_read_again ? 1 : 0) +
                      (solver == Eigensolver::scalapack ? 1 : 0);
  Fit fit{{}, std::move(intake.store), {}};
  Model& model = fit.result.model;
  bool must_repeat = false;
  samples::run_on_root(team, fit.store, options.seed, [&](const samples::Samples& samples) {
    const Matrix& projection = separator->projection();
    optimize::Monitor monitor =
        journal.monitor(samples, projection, checkpointer.search_trail(projection));
    adopt_start(position.start, frame, options, journal);
    Separation separation = separator->separate(samples, monitor, Separator::Scope::whole);
    model = std::move(separation.model);
    model.mean = to_list(frame.channels.mean);
    model.deviation = to_list(frame.channels.deviation);
    model.channels_used = frame.span.used;
    fit.readout = std::move(separation.readout);
    summary.termination = separation.outcome.termination;
    summary.iterations = monitor.iterations();
    summary.objective = separation.outcome.objective;
    summary.passes = position.earlier_passes + samples.passes();

    must_repeat = frame.rests_on_gap && separation.is_signed;
    if (must_repeat) {
      position = {.ignores_gap = true,
                  .earlier_passes = summary.passes,
                  .earlier_reads = reads,
                  .start = position.start};
    } else {
      checkpointer.finish_search(model.mixing);
    }
  });
  comm.broadcast(must_repeat);
  if (must_repeat) return std::nullopt;
  if (options.restarts > 0)
    measure_stability(team, fit.store, frame, model, options, checkpointer, journal);

  record_traffic(team, reads, summary);
  summary.choices["eigensolver"] = to_name(solver);
  summary.seconds = journal.seconds();
  fit.result.summary = std::move(summary);
  comm.broadcast(fit.result);
  comm.broadcast(fit.readout);
  return fit;
}

}  // namespace

Fit fit(const samples::Team& team, const samples::Source& source, const Options& options,
        Checkpointer& checkpointer) {
  const linalg::BlasThreads serial_blas(1);
  check_against_shape(source, options);
  Position& position = checkpointer.position();
  team.comm.broadcast(position.ignores_gap);
  if (!position.ignores_gap) {
    if (auto first = attempt(team, source, options, method_of(options).trusts_gap, checkpointer))
      return std::move(*first);
  }
  return *attempt(team, source, options, false, checkpointer);
}

}  // namespace orthant::pipeline
