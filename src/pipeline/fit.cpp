#include "pipeline/fit.hpp"

#include <fmt/format.h>

#include <orthant/error.hpp>

#include "linalg/dense.hpp"
#include "nonneg/nonneg.hpp"
#include "parallel/memory.hpp"
#include "parallel/threads.hpp"
#include "pipeline/journal.hpp"
#include "pipeline/model.hpp"
#include "pipeline/screen.hpp"
#include "pipeline/separator.hpp"
#include "samples/survey.hpp"

namespace orthant::pipeline {
namespace {

/// Refuses what can be seen to fail before any sample is read.
void check_against_shape(const samples::Source& source, const Options& options) {
  const Index d = source.channels();
  if (options.method != Method::noisy && options.sources.value_or(1) > d)
    throw InputError(fmt::format("{}: -k {} is above the rank: there are {} channels; lower it",
                                 source.name(), *options.sources, d));
  const auto require_channels = [&](const char* option, Index channels) {
    if (channels != d)
      throw InputError(fmt::format("{}: has {} channels, and the matrix of {} has {}",
                                   source.name(), d, option, channels));
  };
  if (options.true_mixing) require_channels("--truth", options.true_mixing->rows);
  if (options.initial_mixing) require_channels("--init", options.initial_mixing->rows);
  if (options.fixed_columns) require_channels("--fixed-columns", options.fixed_columns->rows);
  if (options.noise_covariance && options.noise_covariance->values.size() > 1)
    require_channels("--noise-variance", options.noise_covariance->rows);
}

samples::Store allocate_store(const samples::Team& team, const samples::Source& source,
                              Precision precision) {
  const auto available = static_cast<double>(parallel::memory_per_rank(team.comm));
  return team.comm.all_or_none([&] {
    const auto d = static_cast<double>(source.channels());
    const double needed = static_cast<double>(source.share().local_samples()) * d *
                              static_cast<double>(kernels::bytes_per_value(precision)) +
                          d * d * 40 * (team.threads + 1);
    if (needed > available)
      throw InputError(fmt::format(
          "{}: needs {:.3g} GB on each of {} ranks, and {:.3g} GB is available; use more nodes",
          source.name(), needed / 1e9, team.comm.size(), available / 1e9));
    return samples::Store(source.share(), source.channels(), precision);
  });
}

Frame make_frame(const std::string& name, const samples::Survey& survey, const Options& options,
                 Journal& journal) {
  Frame frame{name,
              {survey.mean(), survey.deviation(), survey.moments.covariance, survey.dead_channels}};
  frame.span = whiten::find_span(frame.channels);
  const Index rank = frame.span.rank();
  if (rank == 0) throw InputError(name + ": every channel is constant; check the dataset");
  frame.sources =
      options.sources.value_or(options.initial_mixing ? options.initial_mixing->columns : rank);
  frame.axes = whiten::principal_axes(frame.span, frame.channels, options.standardize);
  journal.summary().rank = rank;
  journal.summary().eigenvalues = to_list(frame.axes.variances);
  return frame;
}

void note_findings(const samples::Survey& survey, const Frame& frame, Journal& journal) {
  journal.notes(survey.notes);
  journal.notes(frame.span.notes);
  const Index rank = frame.span.rank();
  if (const Index used = std::ssize(indices_of(frame.span.used));
      rank < used && frame.sources >= rank)
    journal.note(fmt::format("the {} channels span only {} dimensions", used, rank));
}

std::unique_ptr<Separator> make_separator(const Frame& frame, const Options& options,
                                          Journal& journal) {
  switch (options.method) {
    case Method::nonneg:
    case Method::ica:
      return linear_separator(frame, options, journal);
    case Method::noisy:
      return noisy_separator(frame, options, journal);
  }
  throw InputError("unknown method");
}

}  // namespace

samples::Team make_team(const parallel::Communicator& comm, std::optional<int> threads) {
  if (threads && (*threads < 1 || *threads > 1024))
    throw InputError(fmt::format("--threads {}: must be from 1 to 1024", *threads));
  return {comm, threads.value_or(parallel::default_threads(comm))};
}

Fit fit(const samples::Team& team, const samples::Source& source, const Options& options) {
  const linalg::SerialBlas serial_blas;
  const parallel::Communicator& comm = team.comm;
  Journal journal(options);
  check_against_shape(source, options);
  Fit fit{{}, allocate_store(team, source, options.precision), {}};
  samples::Survey survey = samples::survey(team, source, &fit.store);
  // Gross outliers spoil the moments and the scaling, and can hide lesser ones.
  for (int round = 0; round < 3 && nonneg::is_refined(options); ++round) {
    bool changed = false;
    samples::run_on_root(team, fit.store, options.seed, [&](const samples::Samples& samples) {
      changed = screen({samples, survey.moments}, journal.summary());
    });
    comm.broadcast(changed);
    if (!changed) break;
    survey = samples::survey(team, source, &fit.store);
  }

  Frame frame;
  std::unique_ptr<Separator> separator;
  const samples::Reduction reduction = comm.on_root([&] {
    frame = make_frame(source.name(), survey, options, journal);
    separator = make_separator(frame, options, journal);
    note_findings(survey, frame, journal);
    return centred_reduction(survey.scaling, separator->projection(), frame.channels.mean,
                             frame.channels.deviation);
  });
  samples::reduce_in_place(team, source, reduction, fit.store);

  samples::run_on_root(team, fit.store, options.seed, [&](const samples::Samples& samples) {
    optimize::Monitor monitor = journal.monitor(samples, separator->projection());
    Separation separation = separator->separate(samples, monitor);
    separation.model.mean = to_list(frame.channels.mean);
    separation.model.deviation = to_list(frame.channels.deviation);
    separation.model.channels_used = frame.span.used;
    fit.readout = std::move(separation.readout);

    Summary& summary = journal.summary();
    summary.termination = separation.outcome.termination;
    summary.samples = source.share().total_samples;
    summary.invalid_samples = summary.samples - survey.valid_samples;
    summary.iterations = monitor.iterations();
    summary.objective = separation.outcome.objective;
    summary.passes = samples.passes();
    summary.seconds = journal.seconds();
    fit.result = {std::move(separation.model), summary};
  });
  comm.broadcast(fit.result);
  comm.broadcast(fit.readout);
  return fit;
}

}  // namespace orthant::pipeline
