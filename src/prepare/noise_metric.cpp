#include "prepare/noise_metric.hpp"

#include <algorithm>

#include "base/statistics.hpp"
#include "prepare/noise_channels.hpp"
#include "prepare/rounding.hpp"

namespace orthant::prepare {
namespace {

/// Bands of one instrument differ in spread by tens or hundreds; units by thousands and more.
constexpr double unlike_units_ratio = 1000;
/// A level fitted to each channel can flatten a short tail of anything to look like shared noise.
constexpr Index least_fitted_widened_dimensions = 20;

/// With fewer samples, the other channels predict even a channel's noise.
bool can_regress_channels(const Frame& frame) {
  return frame.samples >= 2 * std::ssize(indices_of(frame.span.used));
}

/// So they do if many channels are combinations of others.
bool fills_channels(const Frame& frame, Index dimensions) {
  return 3 * dimensions >= 2 * std::ssize(indices_of(frame.span.used));
}

/// What the other channels cannot predict of each, which is its noise and a little more; where that
/// cannot be told, all of it. Zero for channels that are not used.
Vector own_deviations(const Frame& frame, Index dimensions) {
  if (can_regress_channels(frame) && fills_channels(frame, dimensions))
    return reciprocals(frame.span.whitening.topRows(dimensions).colwise().stableNorm());
  return used_weights(frame.span, frame.channels)
      .cwiseSign()
      .cwiseProduct(frame.channels.deviation);
}

/// The lowest tenth of the channels is ignored, as any instrument may have some that are dark.
bool has_unlike_sizes(const Frame& frame, const Vector& deviations) {
  const Vector sizes = deviations.cwiseProduct(frame.channels.weights)(indices_of(frame.span.used));
  return sizes.maxCoeff() > unlike_units_ratio * order_statistic(to_list(sizes), sizes.size() / 10);
}

/// The share of each channel's axis that lies within the first k principal ones.
Vector leverages(const Span& span, const Spectrum& spectrum, Index k) {
  return spectrum.loadings(span, k).cwiseAbs2() * spectrum.axes.variances.head(k).cwiseInverse();
}

/// Each channel's level of noise, by principal factor iterations with at most a third as many
/// factors as dimensions: with more, the levels could flatten any spectrum.
std::optional<Spectrum> fit_noise_levels(const Frame& frame, Index dimensions) {
  constexpr double settled = 0.01;  // of a level: a tenth of what a floor may be uneven by
  const int most_rounds = dimensions > 256 ? 4 : 12;  // a round's cost grows as the cube
  const Span& span = frame.span;
  const std::vector<Index> used = indices_of(span.used);
  Vector weights = reciprocals(own_deviations(frame, dimensions));
  for (int round = 0;; ++round) {
    const Spectrum spectrum = spectrum_under(span, weights, dimensions);
    // A channel whose noise is taken for a factor never recovers, so the rough levels of the first
    // round are trusted only up to the largest step.
    Index k = 0;
    double least_height = 1;
    for (Index j = 1; 3 * j <= dimensions; ++j) {
      const double height = height_above_rest(frame, spectrum, j);
      if (!(height > least_height)) continue;
      k = j;
      if (round == 0) least_height = height;
    }
    if (k == 0) return std::nullopt;
    // Each channel's residual variance, over its share of the residual space.
    const Matrix residual = weights.asDiagonal() * span.dewhitening -
                            spectrum.loadings(span, k) * spectrum.axes.rotation.topRows(k);
    const Vector all_levels =
        residual.rowwise().squaredNorm().array() / (1 - leverages(span, spectrum, k).array());
    Vector levels = all_levels(used);
    if (!levels.allFinite() || levels.minCoeff() <= 0) return std::nullopt;
    levels /= median(to_list(levels));
    if (round + 1 == most_rounds || (round > 0 && (levels.array() - 1).abs().maxCoeff() < settled))
      return spectrum;
    weights(used) = weights(used).cwiseQuotient(levels.cwiseSqrt()).eval();
  }
}

/// A line that a single channel sees has the covariance of noise in that channel, and only its
/// distribution tells them apart. This looks at the channels that `fitted` finds `loud` times as
/// noisy as most are under `earlier` weights.
bool takes_a_line_for_noise(const Frame& frame, const Noise& fitted, const Vector& earlier,
                            double loud) {
  if (frame.excerpt.size() == 0) return false;
  const std::vector<Index> used = indices_of(frame.span.used);
  const Vector levels = earlier(used).cwiseQuotient(fitted.spectrum.weights(used)).cwiseAbs2();
  const double usual = median(to_list(levels));
  const Matrix residuals = residuals_of(frame, fitted.spectrum, fitted.floor->sources);
  for (Index i = 0; i < levels.size(); ++i)
    if (levels(i) > loud * usual && !looks_like_noise(residuals.col(used[i]))) return true;
  return false;
}

Noise noise_under(const Frame& frame, Noise::Metric metric, const Spectrum& spectrum) {
  return {metric, spectrum, find_floor(frame, spectrum)};
}

bool has_clear_floor(const Noise& noise) { return noise.floor && noise.floor->is_clear; }

/// A floor says nothing of the noise in a channel that lies mostly above it.
bool is_settled(const Frame& frame, const Noise& noise) {
  return has_clear_floor(noise) &&
         leverages(frame.span, noise.spectrum, noise.floor->sources).maxCoeff() < 0.5;
}

/// Any floor beats none, a clear one a faint one, and of two clear ones the longer.
bool explains_more(const Noise& noise, const Noise& other) {
  if (!other.floor) return noise.floor.has_value();
  return has_clear_floor(noise) &&
         (!other.floor->is_clear || noise.floor->sources < other.floor->sources);
}

std::optional<Noise> better_by_photons(const Frame& frame, const Noise& best) {
  const std::vector<Index> used = indices_of(frame.span.used);
  if (frame.channels.mean(used).minCoeff() <= 0) return std::nullopt;
  Vector weights = Vector::Zero(frame.channels.mean.size());
  weights(used) = frame.channels.mean(used).cwiseSqrt().cwiseInverse();
  const Noise photon = noise_under(frame, Noise::Metric::photon,
                                   spectrum_under(frame.span, weights, best.spectrum.dimensions));
  return explains_more(photon, best) ? std::optional(photon) : std::nullopt;
}

/// So many fitted levels need a clear floor to be believed.
std::optional<Noise> better_by_own_levels(const Frame& frame, const Noise& best) {
  // With fewer, a factor and the levels leave too few covariances to check them by.
  constexpr Index least_dimensions = 6;
  const Index dimensions = best.spectrum.dimensions;
  if (dimensions < least_dimensions ||
      (can_regress_channels(frame) && !fills_channels(frame, dimensions)))
    return std::nullopt;
  const std::optional<Spectrum> spectrum = fit_noise_levels(frame, dimensions);
  if (!spectrum) return std::nullopt;
  const Noise own = noise_under(frame, Noise::Metric::own, *spectrum);
  if (!has_clear_floor(own) || !explains_more(own, best) ||
      (own.floor->is_widened && dimensions - own.floor->sources < least_fitted_widened_dimensions))
    return std::nullopt;
  const bool is_even = best.metric == Noise::Metric::given && has_clear_floor(best);
  if (takes_a_line_for_noise(frame, own, best.spectrum.weights, is_even ? clear_ratio : loud_ratio))
    return std::nullopt;
  return own;
}

}  // namespace

Noise find_noise(const Frame& frame) {
  Noise best = noise_under(frame, Noise::Metric::given, spectrum_of(frame));
  if (frame.span.unseen > 0) return best;
  if (!has_clear_floor(best)) {
    best.spectrum.dimensions = rank_above_rounding(frame);
    if (best.spectrum.dimensions < frame.span.rank()) best.floor = find_floor(frame, best.spectrum);
  }
  // Under unlike units, the noise of the large channels alone can pass for a widened floor.
  if (best.floor && best.floor->is_widened && has_unlike_sizes(frame, frame.channels.deviation))
    best = better_by_own_levels(frame, {best.metric, best.spectrum, {}}).value_or(best);
  for (const auto better : {better_by_photons, better_by_own_levels})
    if (!is_settled(frame, best)) best = better(frame, best).value_or(best);
  const Index dimensions = best.spectrum.dimensions;
  const Vector deviations = own_deviations(frame, dimensions);
  if (!best.floor && can_regress_channels(frame) && has_unlike_sizes(frame, deviations) &&
      has_unlike_sizes(frame, frame.channels.deviation))
    return {
        Noise::Metric::own, spectrum_under(frame.span, reciprocals(deviations), dimensions), {}};
  return best;
}

bool noise_may_displace_sources(const Frame& frame, Index k) {
  const Index rank = frame.span.rank();
  if (k >= rank || frame.span.unseen > 0) return false;
  const double loudest =
      own_deviations(frame, rank).cwiseProduct(frame.channels.weights).maxCoeff();
  return frame.axes.variances(k - 1) < loud_ratio * loudest * loudest ||
         has_unlike_sizes(frame, frame.channels.deviation);
}

}  // namespace orthant::prepare
