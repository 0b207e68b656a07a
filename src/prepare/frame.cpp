#include "prepare/frame.hpp"

#include <fmt/format.h>

#include <orthant/error.hpp>

#include "prepare/noise_channels.hpp"
#include "prepare/noise_metric.hpp"
#include "prepare/source_count.hpp"
#include "prepare/spread_covariance.hpp"

namespace orthant::prepare {
namespace {

Channels describe_channels(const Survey& survey, const Options& options, const std::string& name) {
  Channels channels{survey.mean(), survey.deviation(), survey.moments.covariance,
                    survey.dead_channels, Vector::Ones(survey.variances.size())};
  for (Index j = 0; j < channels.mean.size(); ++j) {
    if (channels.is_constant(j)) {
      channels.weights(j) = 0;
    } else if (options.standardize) {
      channels.weights(j) = 1 / channels.deviation(j);
    } else if (options.photon_weights) {
      if (!(channels.mean(j) > 0))
        throw InputError(fmt::format(
            "{}: channel {} has no positive mean, so it holds no counts; drop `photon_weights`",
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

Matrix draw_excerpt(const samples::Samples& scaled, const kernels::Scaling& scaling) {
  // Enough to show a share of 1% at a glance, unless the channels make that costly.
  constexpr Index most_samples = 2000;
  constexpr Index least_samples = 100;
  constexpr Index most_values = 1'000'000;
  const Index wanted = std::clamp(most_values / scaled.rows(), least_samples, most_samples);
  Matrix values = scaled.subset(wanted).gather();
  values *= reciprocals(to_vector(scaling.scale)).asDiagonal();
  values.rowwise() += to_vector(scaling.shift).transpose();
  return values;
}

/// Makes the noise's metric the frame's, so that the axes that are kept are those that were
/// counted.
void weigh_by_noise(Frame& frame, const Noise& noise) {
  if (noise.metric == Noise::Metric::given) return;
  const std::vector<Index> used = indices_of(frame.span.used);
  frame.channels.weights(used) = noise.spectrum.weights(used);
  frame.axes = noise.spectrum.axes;
  frame.span.notes.emplace_back(
      noise.metric == Noise::Metric::photon
          ? "the noise grows with the channels' means, so they are weighted as for photon counts"
          : "the channels differ in noise or in units, so each is weighted by its own noise");
}

void settle_count(Frame& frame, const samples::Samples& scaled, const Survey& survey,
                  const Setup& setup) {
  const Options& options = setup.options;
  const std::optional<Index> given = options.sources ? options.sources : setup.needs.most_sources;
  const bool may_weigh =
      setup.needs.discounts_noise_channels && !options.standardize && !options.photon_weights;
  SourceCount count;
  if (given) {
    count.count = *given;
    if (may_weigh && noise_may_displace_sources(frame, *given))
      weigh_by_noise(frame, find_noise(frame));
  } else if (options.variance_share) {
    count = count_by_share(frame, *options.variance_share);
  } else {
    const Noise noise = find_noise(frame);
    count = count_sources(frame, noise, scaled, to_vector(survey.scaling.scale), setup.needs);
    if (may_weigh && noise_may_displace_sources(frame, count.count)) weigh_by_noise(frame, noise);
  }
  frame.sources = count.count;
  frame.rests_on_gap = count.rests_on_gap;
  const Index used = std::ssize(indices_of(frame.span.used));
  const Index rank = frame.span.rank() + frame.span.unseen;
  if (rank < used && frame.sources >= rank)
    frame.span.notes.push_back(fmt::format("the {} channels span only {} dimensions", used, rank));
  if (!count.evidence.empty()) frame.span.notes.push_back(count.evidence);
}

}  // namespace

Frame make_frame(const samples::Team& team, const samples::Source& source, Intake& intake,
                 const Setup& setup,
                 const std::function<optimize::Trail(const Matrix&)>& trail_for) {
  const Options& options = setup.options;
  const Survey& survey = intake.survey;
  const Index d = source.channels();
  Frame frame{.name = source.name(), .presence = survey.presence};
  frame.channels =
      team.comm.all_or_none([&] { return describe_channels(survey, options, frame.name); });
  const Coordinates coordinates{
      frame.channels.weights.cwiseProduct(reciprocals(to_vector(survey.scaling.scale))),
      survey.moments.mean};
  const Eigensolver solver = setup.eigensolver;
  // A few more than the sources: they speed the iteration, and show the noise.
  const std::optional<Index> k = setup.needs.most_sources;
  const Index count = std::min(d, k ? *k + std::max<Index>(10, *k / 4)
                                  : solver == Eigensolver::subspace ? 72
                                                                    : 1024);
  linalg::Eigensystem leading;
  if (solver == Eigensolver::scalapack)
    leading = solve_block_cyclic(team, source, survey.scaling, intake.store, coordinates, count);

  samples::run_on_root(team, intake.store, options.seed, [&](const samples::Samples& scaled) {
    if (solver == Eigensolver::subspace)
      leading = iterate_subspace(scaled, coordinates, count, std::min(k.value_or(64), count),
                                 options.seed, trail_for(coordinates.factors));
    frame.span = solver == Eigensolver::root ? find_span(frame.channels)
                                             : span_of_leading(frame.channels, leading.values,
                                                               leading.vectors, scaled.count());
    if (frame.span.rank() == 0)
      throw InputError(frame.name + ": the channels vary only by rounding; check the dataset");
    if (solver == Eigensolver::root && setup.needs.discounts_noise_channels && !options.standardize)
      discount_noise_channels(scaled, frame.channels, frame.span);
    frame.samples = scaled.count();
    frame.axes = principal_axes(frame.span, frame.channels);
    if (!intake.gaps) frame.excerpt = draw_excerpt(scaled, survey.scaling);
    settle_count(frame, scaled, survey, setup);
  });
  return frame;
}

}  // namespace orthant::prepare
