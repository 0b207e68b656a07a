#include "prepare/source_count.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <orthant/error.hpp>

#include "base/statistics.hpp"
#include "linalg/dense.hpp"
#include "prepare/closure.hpp"
#include "prepare/fastica.hpp"
#include "prepare/noise_channels.hpp"

namespace orthant::prepare {
namespace {

/// Up to this rank, data without a floor or a gap is taken for a square mixture.
constexpr Index largest_square_mixture = 64;

std::string list_values(const Vector& values, Index first, Index end) {
  end = std::min(end, values.size());
  return fmt::format(
      "{:.3g}", fmt::join(values.begin() + std::max<Index>(first, 0), values.begin() + end, ", "));
}

/// Whether the directions after the first k hold independent non-Gaussian sources, as a white
/// mixture does. Noise of varying strength is heavy-tailed too, but in all directions at once; and
/// non-Gaussian noise lies along single channels.
bool tail_holds_sources(const Frame& frame, const Spectrum& spectrum,
                        const samples::Samples& scaled, const Vector& to_scaled,
                        const Floor& floor) {
  // A third of a uniform source's, which is the least among the usual ones.
  constexpr double least_kurtosis = 0.4;
  // The squared length of independent sources varies by their kurtosis, and no more.
  constexpr double most_joint_kurtosis = 1.5;
  // Of a column's squared length in one channel; a mixed source has far less.
  constexpr double most_locality = 0.6;
  const Index m = spectrum.dimensions - floor.sources;
  if (frame.span.unseen > 0 || frame.presence.size() > 0 || m > largest_square_mixture)
    return false;
  const Matrix tail = spectrum.axes.rotation.middleRows(floor.sources, m);
  const Vector from_scaled = reciprocals(to_scaled);
  const Matrix whitening = tail * frame.span.whitening * from_scaled.asDiagonal();
  const samples::Samples subset = scaled.subset(std::max<Index>(start_samples(m), 8000));
  const samples::Population population{subset, subset.moments()};
  const Matrix rotation = rough_rotation(population, whitening, Matrix::Identity(m, m));
  const Matrix centred =
      subset.subset(20'000).gather().rowwise() - population.moments.mean.transpose();
  const Eigen::ArrayXXd squares = (centred * (rotation * whitening).transpose()).array().square();
  const Vector kurtoses = (squares.square().colwise().mean() - 3).abs();
  const auto dimensions = static_cast<double>(m);
  const double joint = (squares.rowwise().sum() - dimensions).square().mean() / dimensions - 2;
  const Matrix columns =
      spectrum.weights.asDiagonal() * frame.span.dewhitening * (rotation * tail).transpose();
  const double locality = columns.colwise().normalized().cwiseAbs2().colwise().maxCoeff().mean();
  // A search finds kurtosis in Gaussian noise too: as the best of many estimates, each of variance
  // 24 / samples, and by pointing at single samples.
  const double spread = std::max(floor.spread, dimensions / static_cast<double>(squares.rows()));
  const double chance = 2 * std::sqrt(24 * spread) + dimensions * spread;
  // The median, as one faint rare source does not make sources of the rest.
  return upper_median(to_list(kurtoses)) > std::max(least_kurtosis, chance) &&
         joint < most_joint_kurtosis * kurtoses.mean() && locality < most_locality;
}

struct Gap {
  Index sources = 0;
  Vector spectrum;
};

/// In the spectrum of the uncentred second moment, where sources that sum to one keep their rank:
/// the last gap that is large, the more so the fewer eigenvalues follow and the more they hold.
std::optional<Gap> find_gap(const Frame& frame, Index dimensions) {
  constexpr double least_gap = 3;
  // The last eigenvalues of a square mixture scatter widely: m of them need the m-th root of this.
  constexpr double last_gap = 1e4;
  // What follows a gap is called noise. Drift and EEG have chance gaps that leave a tenth of the
  // variance or more, so a gap must be the square of what it leaves, in units of this share.
  constexpr double modest_share = 0.05;
  const std::vector<Index> used = indices_of(frame.span.used);
  const Vector deviation = frame.channels.deviation(used);
  Vector size = (frame.channels.mean(used).cwiseAbs2() + deviation.cwiseAbs2()).cwiseSqrt();
  if (median(to_list(deviation.cwiseQuotient(size))) < least_spread) size = deviation;
  const Vector weights = size.maxCoeff() > loud_ratio * size.minCoeff()
                             ? size.cwiseInverse()
                             : Vector(frame.channels.weights(used));
  Matrix root(std::ssize(used), frame.span.rank() + 1);
  root << frame.span.dewhitening(used, Eigen::indexing::all), frame.channels.mean(used);
  const Vector values =
      linalg::svd(weights.asDiagonal() * root).values.head(dimensions).cwiseAbs2();
  const double variance = weights.cwiseProduct(deviation).squaredNorm();
  for (Index j = dimensions - 2; j >= 2; --j) {
    std::vector<double> later;
    for (Index i = j; i + 1 < dimensions; ++i) later.push_back(values(i) / values(i + 1));
    const double left = values.tail(dimensions - j).sum() / variance;
    if (values(j - 1) / values(j) >
        std::max({least_gap, std::pow(last_gap, 1 / static_cast<double>(dimensions - j)),
                  std::pow(median(later), 2), std::pow(left / modest_share, 2)}))
      return Gap{j, values};
  }
  return std::nullopt;
}

std::string evidence(const Vector& spectrum, Index k, const std::string& what) {
  return fmt::format("{} sources, by {}: the eigenvalues {} are followed by {}", k, what,
                     list_values(spectrum, k - 3, k), list_values(spectrum, k, k + 3));
}

std::string describe_floor(const Noise& noise) {
  const char* const floor = noise.metric == Noise::Metric::given ? "a flat noise floor"
                            : noise.metric == Noise::Metric::photon
                                ? "a flat floor of photon noise"
                                : "a flat floor in units of each channel's noise";
  return noise.floor->is_widened ? fmt::format("{}, widened as by smooth or uneven noise", floor)
                                 : floor;
}

[[noreturn]] void stop_with_suggestions(const Frame& frame) {
  const Vector& values = frame.axes.variances;
  const double total = values.sum() + frame.span.unseen_variance;
  std::vector<std::string> suggestions;
  double sum = 0;
  Index k = 0;
  for (const double share : {0.9, 0.99, 0.999}) {
    while (k < values.size() && sum < share * total) sum += values(k++);
    if (sum >= share * total)
      suggestions.push_back(fmt::format("`sources` {} keeps {}% of the variance", k, 100 * share));
  }
  if (frame.span.unseen == 0)
    suggestions.push_back(fmt::format("`sources` {} keeps all", values.size()));
  throw InputError(fmt::format(
      "{}: the spectrum ({}, ...) has neither a gap nor a noise floor; give `sources`: {}",
      frame.name, list_values(values, 0, 12), fmt::join(suggestions, "; ")));
}

/// Where the spectrum shows nothing, all dimensions are sources, if that is credible.
SourceCount count_by_rank(const Frame& frame, Index dimensions, bool may_refuse) {
  // Measured spectra fall by many orders; a mixture of as many sources as channels seldom does.
  constexpr double steepest_mixture = 1e-3;
  const Vector& values = frame.axes.variances;
  const bool is_even = values(values.size() / 2) > steepest_mixture * values(0);
  const bool is_exact =
      dimensions < std::min(std::ssize(indices_of(frame.span.used)), frame.samples - 1);
  if (frame.span.unseen > 0 ||
      (may_refuse && !is_exact && !is_even && dimensions > largest_square_mixture))
    stop_with_suggestions(frame);
  if (dimensions == frame.span.rank()) return {dimensions};
  return {dimensions, fmt::format("{} sources: the other dimensions hold only the rounding of the "
                                  "stored values",
                                  dimensions)};
}

}  // namespace

SourceCount count_by_share(const Frame& frame, double share) {
  const Vector& values = frame.axes.variances;
  const double total = values.sum() + frame.span.unseen_variance;
  double sum = 0;
  for (Index k = 1; k <= values.size(); ++k)
    if ((sum += values(k - 1)) >= share * total || (k == values.size() && frame.span.unseen == 0))
      return {k, fmt::format("{} sources hold {:.4g}% of the variance", k, 100 * sum / total)};
  throw InputError(fmt::format(
      "{}: the leading {} components hold only {:.3g}% of the variance; give `sources` a "
      "count, or a lower share",
      frame.name, values.size(), 100 * sum / total));
}

SourceCount count_sources(const Frame& frame, const Noise& noise, const samples::Samples& scaled,
                          const Vector& to_scaled, const Needs& needs) {
  const Spectrum& spectrum = noise.spectrum;
  const std::optional<Floor>& floor = noise.floor;
  SourceCount count;
  if (floor && noise.metric != Noise::Metric::own &&
      tail_holds_sources(frame, spectrum, scaled, to_scaled, *floor)) {
    count = {spectrum.dimensions,
             "the spectrum's flat tail holds non-Gaussian sources, so all dimensions are kept"};
  } else if (const auto gap = needs.trusts_gap && !(floor && floor->is_clear)
                                  ? find_gap(frame, spectrum.dimensions)
                                  : std::nullopt) {
    return {gap->sources, evidence(gap->spectrum, gap->sources, "a gap in the uncentred spectrum"),
            true};
  } else if (floor) {
    count = {floor->sources,
             evidence(spectrum.axes.variances, floor->sources, describe_floor(noise))};
  } else {
    count = count_by_rank(frame, spectrum.dimensions, needs.trusts_gap);
  }
  // As many samples as dimensions always lie in a simplex.
  if (!needs.fits_fractions || !needs.trusts_gap || count.count >= frame.samples - 1 ||
      !sums_to_one(frame, spectrum, count.count, floor ? floor->spread : 0))
    return count;
  return {count.count + 1,
          fmt::format("{} sources that sum to one, and so vary in {} dimension{}", count.count + 1,
                      count.count, count.count > 1 ? "s" : ""),
          true};
}

}  // namespace orthant::prepare
