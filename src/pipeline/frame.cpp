#include "pipeline/frame.hpp"

#include <fmt/format.h>

#include <orthant/error.hpp>

#include "pipeline/noisy_space.hpp"
#include "pipeline/source_count.hpp"
#include "pipeline/spread_covariance.hpp"
#include "whiten/noise_channels.hpp"

namespace orthant::pipeline {
namespace {

/// Beyond this, one core's decompositions take seconds.
constexpr Index most_for_the_root = 1024;

whiten::Channels describe_channels(const samples::Survey& survey, const Options& options,
                                   const std::string& name) {
  whiten::Channels channels{survey.mean(), survey.deviation(), survey.moments.covariance,
                            survey.dead_channels, Vector::Ones(survey.variances.size())};
  for (Index j = 0; j < channels.mean.size(); ++j) {
    if (channels.is_constant(j)) {
      channels.weights(j) = 0;
    } else if (options.standardize) {
      channels.weights(j) = 1 / channels.deviation(j);
    } else if (options.photon_weights) {
      if (!(channels.mean(j) > 0))
        throw InputError(fmt::format(
            "{}: channel {} has no positive mean, so it holds no counts; drop --photon-weights",
            name, j));
      channels.weights(j) = 1 / std::sqrt(channels.mean(j));
    }
  }
  if (channels.weights.isZero(0))
    throw InputError(
        fmt::format("{}: every channel is constant over the {} samples to fit; check the dataset, "
                    "and that a mask's non-zero entries are the samples to keep",
                    name, survey.fitted_samples));
  return channels;
}

void settle_count(Frame& frame, const samples::Samples& scaled, const samples::Survey& survey,
                  const Options& options, bool may_use_gap) {
  const std::optional<Index> given = options.sources ? options.sources : given_count(options);
  const SourceCount count =
      given ? SourceCount{*given}
      : options.variance_share
          ? count_by_share(frame, *options.variance_share)
          : count_sources(frame, scaled, to_vector(survey.scaling.scale), may_use_gap);
  frame.sources = count.count;
  frame.rests_on_gap = count.rests_on_gap;
  const Index used = std::ssize(indices_of(frame.span.used));
  const Index rank = frame.span.rank() + frame.span.unseen;
  if (rank < used && frame.sources >= rank)
    frame.span.notes.push_back(fmt::format("the {} channels span only {} dimensions", used, rank));
  if (!count.evidence.empty()) frame.span.notes.push_back(count.evidence);
}

}  // namespace

std::optional<Index> given_count(const Options& options) {
  if (options.most_sources) return options.most_sources;
  if (options.priors.size() > 1) return std::ssize(options.priors);
  return options.initial_mixing ? options.initial_mixing->columns : options.sources;
}

Eigensolver choose_eigensolver(Index channels, const Options& options) {
  const bool is_chosen = options.eigensolver != Eigensolver::automatic;
  if (needs_all_channels(options)) {
    if (is_chosen && options.eigensolver != Eigensolver::root)
      throw InputError(
          "--eigensolver: this noisy model needs the whole covariance on the root; drop the "
          "option");
    return Eigensolver::root;
  }
  if (is_chosen) return options.eigensolver;
  if (channels <= most_for_the_root) return Eigensolver::root;
  return 8 * given_count(options).value_or(0) <= channels ? Eigensolver::subspace
                                                          : Eigensolver::scalapack;
}

Frame make_frame(const samples::Team& team, const samples::Source& source,
                 const samples::Survey& survey, samples::Store& cache, const Options& options,
                 bool may_use_gap, Checkpointer& checkpointer) {
  const Index d = source.channels();
  Frame frame{.name = source.name(), .presence = survey.presence};
  frame.channels =
      team.comm.all_or_none([&] { return describe_channels(survey, options, frame.name); });
  const whiten::Coordinates coordinates{
      frame.channels.weights.cwiseProduct(reciprocals(to_vector(survey.scaling.scale))),
      survey.moments.mean};
  const Eigensolver solver = choose_eigensolver(d, options);
  // A few more than the sources: they speed the iteration, and show the noise.
  const std::optional<Index> k = given_count(options);
  const Index count = std::min(d, k ? *k + std::max<Index>(10, *k / 4)
                                  : solver == Eigensolver::subspace ? 72
                                                                    : 1024);
  linalg::Eigensystem leading;
  if (solver == Eigensolver::scalapack)
    leading = solve_block_cyclic(team, source, survey.scaling, cache, coordinates, count);

  samples::run_on_root(team, cache, options.seed, [&](const samples::Samples& scaled) {
    if (solver == Eigensolver::subspace)
      leading =
          whiten::iterate_subspace(scaled, coordinates, count, std::min(k.value_or(64), count),
                                   options.seed, checkpointer.axes_trail(coordinates.factors));
    frame.span = solver == Eigensolver::root
                     ? whiten::find_span(frame.channels)
                     : whiten::span_of_leading(frame.channels, leading.values, leading.vectors,
                                               scaled.count());
    if (frame.span.rank() == 0)
      throw InputError(frame.name + ": the channels vary only by rounding; check the dataset");
    if (solver == Eigensolver::root && options.method != Method::noisy && !options.standardize)
      whiten::discount_noise_channels(scaled, frame.channels, frame.span);
    frame.axes = whiten::principal_axes(frame.span, frame.channels);
    settle_count(frame, scaled, survey, options, may_use_gap);
  });
  return frame;
}

}  // namespace orthant::pipeline
