#include "pipeline/fit.hpp"

#include <fmt/format.h>

#include <orthant/error.hpp>

#include "linalg/dense.hpp"
#include "nonneg/nonneg.hpp"
#include "parallel/memory.hpp"
#include "parallel/threads.hpp"
#include "pipeline/journal.hpp"
#include "pipeline/model.hpp"
#include "samples/survey.hpp"

namespace orthant::pipeline {
namespace {

/// Refuses what can be seen to fail before any sample is read.
void check_against_shape(const samples::Source& source, const Options& options) {
  const Index d = source.channels();
  if (options.sources.value_or(1) > d)
    throw InputError(fmt::format("{}: -k {} is above the rank: there are {} channels; lower it",
                                 source.name(), *options.sources, d));
  const auto require_channels = [&](const char* option, Index channels) {
    if (channels != d)
      throw InputError(fmt::format("{}: has {} channels, and the matrix of {} has {}",
                                   source.name(), d, option, channels));
  };
  if (options.true_mixing) require_channels("--truth", options.true_mixing->rows);
  if (options.initial_unmixing) require_channels("--init", options.initial_unmixing->columns);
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

/// What the root knows before the search.
struct Frame {
  whiten::Channels channels;
  whiten::Span span;
  whiten::Whitening whitening;
};

Frame make_frame(const std::string& name, const samples::Survey& survey, const Options& options,
                 Journal& journal) {
  journal.notes(survey.notes);
  Frame frame{
      {survey.mean(), survey.deviation(), survey.moments.covariance, survey.dead_channels}, {}, {}};
  frame.span = whiten::find_span(frame.channels);
  const Index rank = frame.span.rank();
  if (rank == 0) throw InputError(name + ": every channel is constant; check the dataset");
  const Index k =
      options.sources.value_or(options.initial_unmixing ? options.initial_unmixing->rows : rank);
  if (k > rank)
    throw InputError(
        fmt::format("{}: -k {} is above the data's rank; give -k {} or less", name, k, rank));
  journal.notes(frame.span.notes);
  if (const Index used = std::count(frame.span.used.begin(), frame.span.used.end(), 1);
      rank < used && k == rank)
    journal.note(fmt::format("the {} channels span only {} dimensions", used, rank));
  const whiten::Axes axes = whiten::principal_axes(frame.span, frame.channels, options.standardize);
  frame.whitening = whiten::whiten(frame.span, axes, frame.channels, k);
  journal.summary().rank = rank;
  journal.summary().eigenvalues = to_list(axes.variances);
  return frame;
}

/// The start that the options name, for white samples; none leaves it to the method.
std::optional<Matrix> given_start(const Options& options, const whiten::Whitening& whitening) {
  const Index k = whitening.mean.size();
  if (options.initial_unmixing) {
    if (options.initial_unmixing->rows != k)
      throw InputError(fmt::format("--init has {} sources, and -k asks for {}; make them agree",
                                   options.initial_unmixing->rows, k));
    return linalg::polar_factor(to_matrix(*options.initial_unmixing) * whitening.inverse);
  }
  if (options.init == Init::identity) return Matrix::Identity(k, k);
  parallel::Random random(options.seed, parallel::Random::Purpose::start);
  if (options.init == Init::random) return linalg::random_orthogonal(k, k, random);
  return std::nullopt;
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
  const samples::Survey survey = samples::survey(team, source, &fit.store);

  Frame frame;
  const samples::Reduction reduction = comm.on_root([&] {
    frame = make_frame(source.name(), survey, options, journal);
    return centred_reduction(survey.scaling, frame.whitening.matrix, frame.channels.mean,
                             frame.channels.deviation);
  });
  samples::reduce_in_place(team, source, reduction, fit.store);

  samples::run_on_root(team, fit.store, options.seed, [&](const samples::Samples& samples) {
    const whiten::Whitening& whitening = frame.whitening;
    optimize::Monitor monitor = journal.monitor(samples, whitening);
    const nonneg::Solution solution =
        nonneg::solve(samples, whitening.mean, given_start(options, whitening), options, monitor);
    const Matrix unmixing = arrange_sources(solution.unmixing, whitening);
    fit.readout = samples::affine_map(unmixing, unmixing * whitening.mean);

    Summary& summary = journal.summary();
    summary.termination = solution.outcome.termination;
    summary.samples = source.share().total_samples;
    summary.invalid_samples = summary.samples - survey.valid_samples;
    summary.iterations = monitor.iterations();
    summary.objective = solution.outcome.objective;
    summary.passes = samples.passes();
    summary.seconds = journal.seconds();
    fit.result = {assemble_model(unmixing, whitening, frame.span, frame.channels), summary};
  });
  comm.broadcast(fit.result);
  comm.broadcast(fit.readout);
  return fit;
}

}  // namespace orthant::pipeline
