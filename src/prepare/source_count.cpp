#include "prepare/source_count.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <orthant/error.hpp>

#include "base/statistics.hpp"
#include "linalg/dense.hpp"
#include "prepare/fastica.hpp"

namespace orthant::prepare {
namespace {

/// Up to this rank, data without a floor or a gap is taken for a square mixture.
constexpr Index largest_square_mixture = 64;

std::string list_values(const Vector& values, Index first, Index end) {
  end = std::min(end, values.size());
  return fmt::format(
      "{:.3g}", fmt::join(values.begin() + std::max<Index>(first, 0), values.begin() + end, ", "));
}

/// How many eigenvalues stand clear above a tail that is as flat as pure noise's would be, which is
/// between the Marchenko-Pastur bounds (1 +- sqrt(dimensions / samples))^2.
std::optional<Index> count_above_floor(const Vector& values, Index unseen, double unseen_variance,
                                       Index samples) {
  for (Index k = 1; k + (unseen > 0 ? 1 : 3) <= values.size(); ++k) {
    const Index seen = values.size() - k;
    const double level =
        (values.tail(seen).sum() + unseen_variance) / static_cast<double>(seen + unseen);
    const double reach =
        std::sqrt(static_cast<double>(seen + unseen + 2) / static_cast<double>(samples));
    const double top = level * std::pow(1 + reach, 2);
    if (values(k) > 1.1 * top) continue;
    const bool is_flat = unseen > 0 || reach > 0.7 ||
                         values(values.size() - 1) > level * std::pow(1 - reach, 2) / 1.1;
    return is_flat && values(k - 1) > 2 * top ? std::optional(k) : std::nullopt;
  }
  return std::nullopt;
}

/// The spectrum with each channel in units of its own noise, by principal factor iterations.
std::optional<Index> count_above_unequal_floor(const Frame& frame, Index samples,
                                               Vector& spectrum) {
  const std::vector<Index> used = indices_of(frame.span.used);
  const Index d = std::ssize(used);
  if (frame.span.rank() < d || d < 6 || samples < 4 * d) return std::nullopt;
  const Matrix root = frame.span.dewhitening(used, Eigen::indexing::all);
  // What the other channels cannot predict of each is its noise, and a little more.
  Vector noise =
      frame.span.whitening(Eigen::indexing::all, used).colwise().squaredNorm().cwiseInverse();
  const double edge =
      2 * std::pow(1 + std::sqrt(static_cast<double>(d) / static_cast<double>(samples)), 2);
  for (int round = 0; round < (d > 256 ? 3 : 12); ++round) {
    const Matrix scaled = noise.cwiseSqrt().cwiseInverse().asDiagonal() * root;
    const linalg::Eigensystem eigen = linalg::eigensystem(scaled * scaled.transpose());
    spectrum = eigen.values;
    const Index k = (spectrum.array() > edge).count();
    if (k == 0 || 3 * k > d) return std::nullopt;
    // Each channel's residual variance, over its share of the residual space.
    const Matrix rest = eigen.vectors.rightCols(d - k).cwiseAbs2();
    noise.array() *=
        (rest * spectrum.tail(d - k)).array() / rest.rowwise().sum().array().max(1e-12);
  }
  return count_above_floor(spectrum, 0, 0, samples);
}

/// Whether the directions after the first k hold independent non-Gaussian sources, as a white
/// mixture does. Noise of varying strength is heavy-tailed too, but in all directions at once; and
/// non-Gaussian noise lies along single channels.
bool tail_holds_sources(const Frame& frame, const samples::Samples& scaled, const Vector& to_scaled,
                        Index k) {
  const Index m = frame.span.rank() - k;
  if (frame.span.unseen > 0 || frame.presence.size() > 0 || m > largest_square_mixture)
    return false;
  const Matrix tail = frame.axes.rotation.bottomRows(m);
  const Vector from_scaled = reciprocals(to_scaled);
  const Matrix whitening = tail * frame.span.whitening * from_scaled.asDiagonal();
  const samples::Samples subset = scaled.subset(std::max<Index>(start_samples(m), 8000));
  const samples::Population population{subset, subset.moments()};
  const Matrix rotation = rough_rotation(population, whitening, Matrix::Identity(m, m));
  const Matrix centred =
      subset.subset(20'000).gather().rowwise() - population.moments.mean.transpose();
  const Eigen::ArrayXXd squares = (centred * (rotation * whitening).transpose()).array().square();
  const double kurtosis = (squares.square().colwise().mean() - 3).abs().mean();
  const auto dimensions = static_cast<double>(m);
  const double joint = (squares.rowwise().sum() - dimensions).square().mean() / dimensions - 2;
  const Matrix columns = used_weights(frame.span, frame.channels).asDiagonal() *
                         frame.span.dewhitening * (rotation * tail).transpose();
  const double locality = columns.colwise().normalized().cwiseAbs2().colwise().maxCoeff().mean();
  const double chance = 3 * std::sqrt(24 / static_cast<double>(squares.rows()));
  return kurtosis > 0.4 + chance && joint < 1.5 * kurtosis && locality < 0.6;
}

/// Of the uncentred second moment, in which sources that sum to one keep their rank.
Vector uncentred_spectrum(const Frame& frame) {
  const std::vector<Index> used = indices_of(frame.span.used);
  const Vector size =
      (frame.channels.mean(used).cwiseAbs2() + frame.channels.deviation(used).cwiseAbs2())
          .cwiseSqrt();
  const Vector weights = size.maxCoeff() > 30 * size.minCoeff()
                             ? size.cwiseInverse()
                             : Vector(frame.channels.weights(used));
  Matrix root(std::ssize(used), frame.span.rank() + 1);
  root << frame.span.dewhitening(used, Eigen::indexing::all), frame.channels.mean(used);
  return linalg::svd(weights.asDiagonal() * root).values.head(frame.span.rank()).cwiseAbs2();
}

/// The last gap that is large, the more so the fewer eigenvalues follow, and beside theirs.
std::optional<Index> count_before_gap(const Vector& values) {
  const Index r = values.size();
  for (Index j = r - 2; j >= 2; --j) {
    std::vector<double> later;
    for (Index i = j; i + 1 < r; ++i) later.push_back(values(i) / values(i + 1));
    const double typical = median(later);
    if (values(j - 1) / values(j) >
        std::max({3.0, std::pow(10, 4.0 / static_cast<double>(r - j)), typical * typical}))
      return j;
  }
  return std::nullopt;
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

SourceCount count_sources(const Frame& frame, const samples::Samples& scaled,
                          const Vector& to_scaled, bool may_use_gap) {
  const Span& span = frame.span;
  Vector spectrum = frame.axes.variances;
  const auto evidence = [&](Index k, const char* what) {
    return fmt::format("{} sources, by {}: the eigenvalues {} are followed by {}", k, what,
                       list_values(spectrum, k - 3, k), list_values(spectrum, k, k + 3));
  };
  if (const auto k =
          count_above_floor(spectrum, span.unseen, span.unseen_variance, scaled.count())) {
    if (!tail_holds_sources(frame, scaled, to_scaled, *k))
      return {*k, evidence(*k, "a flat noise floor")};
    return {span.rank(),
            "the spectrum's flat tail holds non-Gaussian sources, so all dimensions are kept"};
  }
  if (const auto k = count_above_unequal_floor(frame, scaled.count(), spectrum))
    return {*k, evidence(*k, "a flat floor in units of each channel's noise")};
  if (may_use_gap) {
    spectrum = uncentred_spectrum(frame);
    if (const auto k = count_before_gap(spectrum))
      return {*k, evidence(*k, "a gap in the uncentred spectrum"), true};
  }
  const bool is_exact =
      span.rank() < std::min(std::ssize(indices_of(span.used)), scaled.count() - 1);
  const Vector& values = frame.axes.variances;
  // Measured spectra fall by many orders; a mixture of as many sources as channels seldom does.
  const bool is_even = values(values.size() / 2) > 1e-3 * values(0);
  if (span.unseen > 0 ||
      (may_use_gap && !is_exact && !is_even && span.rank() > largest_square_mixture))
    stop_with_suggestions(frame);
  return {span.rank()};
}

}  // namespace orthant::prepare
