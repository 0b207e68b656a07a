#include "pipeline/fit.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <orthant/error.hpp>

#include "linalg/dense.hpp"
#include "names.hpp"
#include "nonneg/nonneg.hpp"
#include "parallel/memory.hpp"
#include "parallel/threads.hpp"
#include "pipeline/frame.hpp"
#include "pipeline/model.hpp"
#include "pipeline/noisy_space.hpp"
#include "pipeline/screen.hpp"
#include "samples/gaps.hpp"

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

/// The memory that a rank needs besides the samples, roughly.
double working_bytes(const samples::Team& team, const samples::Source& source,
                     const Options& options) {
  const auto d = static_cast<double>(source.channels());
  const double threads = team.threads;
  const double blocks = 16 * d * static_cast<double>(source.share().block_samples) * threads;
  const auto k = static_cast<double>(options.sources.value_or(60) + 10);
  switch (choose_eigensolver(source.channels(), options)) {
    case Eigensolver::subspace:
      return blocks + d * std::min(k, d) * (80 + 50 * threads);
    case Eigensolver::scalapack:
      return blocks + d * std::min(k, d) * 80 + 32 * d * d / team.comm.size();
    default:
      return blocks + d * d * (60 + 40 * threads);
  }
}

samples::Store allocate_store(const samples::Team& team, const samples::Source& source,
                              const Options& options) {
  const Index node_ranks = team.comm.node().size();
  return team.comm.all_or_none([&] {
    const auto memory = static_cast<double>(team.storage.memory_bytes);
    const double working = working_bytes(team, source, options);
    if (working > memory + 64e6)
      throw InputError(fmt::format(
          "{}: {} channels need {:.3g} GB of memory on each rank even when streamed, and {:.3g} GB "
          "is allowed; raise --memory, use fewer ranks or threads on a node, or check "
          "--channel-axis",
          source.name(), source.channels(), working / 1e9, memory / 1e9));
    const double bytes =
        static_cast<double>(source.share().local_samples()) *
        static_cast<double>(source.channels() * kernels::bytes_per_value(options.precision));
    // Subsets and working sets need room too: a little beside resident samples, and more beside
    // streamed ones.
    const bool fits = 1.15 * bytes + working <= memory + 32e6;
    const double scratch = 1.2 * bytes * static_cast<double>(node_ranks);
    if (!fits && scratch > team.storage.free_scratch_bytes())
      throw InputError(fmt::format(
          "{}: needs {:.3g} GB of memory or of scratch space on each node, and {} has {:.3g} GB "
          "free; name a larger folder with --scratch, or use more nodes",
          source.name(), scratch / 1e9, team.storage.scratch_folder,
          team.storage.free_scratch_bytes() / 1e9));
    return samples::Store(source.share(), source.channels(), options.precision, team.storage,
                          fits ? std::numeric_limits<Index>::max()
                               : static_cast<Index>(std::max(memory - working, 0.0) / 2.5));
  });
}

/// Surveys the source, and again without its gross outliers: they spoil the moments and the
/// scaling, and can hide lesser ones.
samples::Survey screened_survey(const samples::Team& team, const samples::Source& source,
                                samples::Store& cache, const Options& options, Summary& summary) {
  const bool is_wide = choose_eigensolver(source.channels(), options) != Eigensolver::root;
  samples::Survey survey =
      samples::survey(team, source, &cache, is_wide, integrates_gaps(options) && !is_wide);
  for (int round = 0; round < 3 && nonneg::is_refined(options) && !is_wide; ++round) {
    bool changed = false;
    samples::run_on_root(team, cache, options.seed, [&](const samples::Samples& samples) {
      changed = screen({samples, survey.moments}, summary);
    });
    team.comm.broadcast(changed);
    if (!changed) break;
    const int earlier_reads = survey.reads;
    survey = samples::survey(team, source, &cache);
    survey.reads += earlier_reads;
  }
  return survey;
}

/// A source with its gaps flagged, and the scaling of its cached samples.
struct Gaps {
  samples::GapSource source;
  kernels::Scaling scaling;
};

/// If the options call for it, replaces the survey and the cache by ones that keep samples with
/// gaps.
std::optional<Gaps> keep_gaps(const samples::Team& team, const samples::Source& source,
                              const Options& options, samples::Survey& survey,
                              samples::Store& cache) {
  if (!integrates_gaps(options) || survey.is_wide ||
      survey.valid_samples + survey.masked_samples == source.share().total_samples)
    return std::nullopt;
  const std::vector<double>& guesses = survey.scaling.shift;
  const samples::Survey rough = samples::survey(
      team, samples::GapSource(source, guesses, survey.dead_channels), nullptr, true);
  if (rough.valid_samples == survey.valid_samples) {
    // The invalid samples have no value at all.
    survey = samples::survey(team, source, &cache);
    return std::nullopt;
  }
  const samples::GapSource flagged(source, samples::means_without_gaps(rough, guesses),
                                   survey.dead_channels);
  cache = {{}, 1, options.precision};  // frees its memory first
  cache = allocate_store(team, flagged, options);
  samples::Survey doubled = samples::survey(team, flagged, &cache);
  doubled.reads += survey.reads + rough.reads;
  doubled.notes.insert(doubled.notes.begin(), survey.notes.begin(), survey.notes.end());
  survey = samples::pairwise_survey(doubled);
  return Gaps{flagged, doubled.scaling};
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

void record_traffic(const samples::Team& team, Index reads, Summary& summary) {
  std::array<Index, 2> bytes{team.storage.traffic->written, team.storage.traffic->read};
  team.comm.sum(bytes);
  summary.figures["input_reads"] = static_cast<double>(reads);
  summary.figures["scratch_bytes_written"] = static_cast<double>(bytes[0]);
  summary.figures["scratch_bytes_read"] = static_cast<double>(bytes[1]);
}

/// None if a gap in the spectrum set the number of sources, and they then proved to be signed.
std::optional<Fit> attempt(const samples::Team& team, const samples::Source& source,
                           const Options& options, bool may_use_gap) {
  const parallel::Communicator& comm = team.comm;
  Journal journal(options);
  Summary& summary = journal.summary();
  Fit fit{{}, allocate_store(team, source, options), {}};
  samples::Survey survey = screened_survey(team, source, fit.store, options, summary);
  const std::optional<Gaps> gaps = keep_gaps(team, source, options, survey, fit.store);
  const Frame frame = make_frame(team, source, survey, fit.store, options, may_use_gap);

  std::unique_ptr<Separator> separator;
  const samples::Reduction reduction = comm.on_root([&] {
    separator = make_separator(frame, options, journal);
    journal.notes(source.notes());
    journal.notes(survey.notes);
    journal.notes(frame.span.notes);
    if (gaps)
      return reduction_with_gaps(gaps->scaling, separator->projection(), frame.channels.mean,
                                 frame.channels.deviation, indices_of(frame.span.used));
    return centred_reduction(survey.scaling, separator->projection(), frame.channels.mean,
                             frame.channels.deviation);
  });
  samples::reduce_in_place(team, gaps ? gaps->source : source, reduction, fit.store);

  const Eigensolver solver = choose_eigensolver(source.channels(), options);
  bool must_repeat = false;
  samples::run_on_root(team, fit.store, options.seed, [&](const samples::Samples& samples) {
    optimize::Monitor monitor = journal.monitor(samples, separator->projection());
    Separation separation = separator->separate(samples, monitor);
    separation.model.mean = to_list(frame.channels.mean);
    separation.model.deviation = to_list(frame.channels.deviation);
    separation.model.channels_used = frame.span.used;
    fit.readout = std::move(separation.readout);
    must_repeat = frame.rests_on_gap && summary.choices.contains("refinement") &&
                  summary.choices["refinement"] == "ica";
    if (must_repeat) journal.note("signed data keeps all its dimensions, so the fit starts again");

    summary.termination = separation.outcome.termination;
    summary.samples = source.share().total_samples;
    summary.masked_samples = survey.masked_samples;
    summary.invalid_samples = summary.samples - survey.masked_samples - survey.valid_samples;
    summary.rank = frame.span.rank() + frame.span.unseen;
    summary.eigenvalues = to_list(frame.axes.variances);
    summary.choices["eigensolver"] = to_name(solver);
    summary.iterations = monitor.iterations();
    summary.objective = separation.outcome.objective;
    summary.passes = samples.passes();
    summary.seconds = journal.seconds();
    fit.result = {std::move(separation.model), summary};
  });
  comm.broadcast(must_repeat);
  if (must_repeat) return std::nullopt;
  const bool read_to_reduce = reduction.needs_float64 && options.precision == Precision::float32;
  record_traffic(
      team, survey.reads + (read_to_reduce ? 1 : 0) + (solver == Eigensolver::scalapack ? 1 : 0),
      fit.result.summary);
  comm.broadcast(fit.result);
  comm.broadcast(fit.readout);
  return fit;
}

}  // namespace

samples::Team make_team(const parallel::Communicator& comm, const Options& options) {
  if (options.threads && (*options.threads < 1 || *options.threads > parallel::most_threads))
    throw InputError(fmt::format("--threads {}: must be from 1 to {}", *options.threads,
                                 parallel::most_threads));
  if (options.memory_bytes && *options.memory_bytes < 1 << 20)
    throw InputError("--memory: must be at least 1M; give a unit, as in 512M or 4G");
  const char* const temporary = std::getenv("TMPDIR");
  // The rest of a job's memory is for MPI, HDF5 and the system.
  const Index memory = parallel::memory_per_rank(comm) / 10 * 8;
  return {comm,
          options.threads.value_or(parallel::default_threads(comm)),
          {options.memory_bytes.value_or(memory),
           options.scratch.value_or(temporary != nullptr ? temporary : "/var/tmp")}};
}

Fit fit(const samples::Team& team, const samples::Source& source, const Options& options) {
  const linalg::SerialBlas serial_blas;
  check_against_shape(source, options);
  if (std::optional<Fit> first = attempt(team, source, options, options.method != Method::ica))
    return std::move(*first);
  return *attempt(team, source, options, false);
}

}  // namespace orthant::pipeline
