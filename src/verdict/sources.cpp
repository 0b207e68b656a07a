#include "verdict/sources.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <variant>

#include "samples/profile.hpp"
#include "verdict/thresholds.hpp"

namespace orthant::verdict {
namespace {

/// Enough to measure a correlation to 0.02.
constexpr Index first_look = 2000;
/// Enough to tell hundreds of uniform sources from Gaussian ones.
constexpr Index second_look = 16'000;
/// An eighth of a deviation wide at the mean, and reaching a lone spike among 10^9 samples.
constexpr kernels::Bins shape_bins{2, 4, 14};

/// Sources as a linear function of the stored samples, with unit variance under the model.
struct LinearSources {
  AffineMap map;
  /// As the model expects it; none if that is unknown.
  std::optional<Matrix> correlation;
  /// The deviation of each one's error under the model.
  Vector errors;
};

LinearSources linear_sources(const AffineMap& map) {
  return {map, Matrix::Identity(map.outputs(), map.outputs()), Vector::Zero(map.outputs())};
}

/// The Gaussian part m0 = C h of the posterior mean. As h = J s + noise of covariance J, the
/// covariance of m0 is C (J J + J) C.
LinearSources linear_sources(const kernels::PosteriorMoments& moments) {
  const kernels::Posterior& posterior = moments.posterior;
  const Matrix spread = to_matrix(posterior.covariance);
  const Matrix gain = spread * to_matrix(posterior.coupling);
  const Matrix covariance = gain * (gain.transpose() + spread);
  const Vector scales = reciprocals(covariance.diagonal().cwiseMax(0).cwiseSqrt());
  const Vector errors = (1 - gain.diagonal().cwiseProduct(scales).array().square()).max(0).sqrt();
  if (posterior.mixing.rows == 0)
    return {posterior.start.scaled(scales), scales.asDiagonal() * covariance * scales.asDiagonal(),
            errors};
  // A gap stands at its channel's mean, which adds errors that correlate, and may be as large as a
  // source.
  AffineMap map = posterior.start;
  map.matrix.leftCols(posterior.mixing.rows) =
      spread * to_matrix(posterior.mixing).transpose() * to_vector(posterior.gains).asDiagonal();
  return {map.scaled(scales), std::nullopt, Vector::Ones(scales.size())};
}

/// @param profile Of the source less `centre`.
SourceShape shape_from(const samples::Profile& profile, double centre, double error) {
  double mean = 0;
  for (const auto& [low, high, share] : profile.bins()) mean += share * (low + high) / 2;
  double second = 0;
  double third = 0;
  double fourth = 0;
  for (const auto& [low, high, share] : profile.bins()) {
    const double distance = (low + high) / 2 - mean;
    const double square = distance * distance;
    second += share * square;
    third += share * square * distance;
    fourth += share * square * square;
  }
  second = std::max(second, 1e-30);
  return {.count = profile.count(),
          .variance = second,
          .skewness = third / std::pow(second, 1.5),
          .kurtosis = fourth / (second * second) - 3,
          .low = centre + profile.quantile(0.001),
          .high = centre + profile.quantile(0.999),
          // Errors carry only half the notable share further than twice their deviation.
          .negative = profile.share_below(-clearly_negative - 2 * error - centre)};
}

/// Renews the evidence on the chosen sources, in two passes.
void measure(const samples::Samples& samples, const LinearSources& sources,
             const std::vector<Index>& chosen, SourceEvidence& evidence) {
  const Index count = std::ssize(chosen);
  // The stored samples are centred. With the bias, a high baseline would cost the sums digits.
  AffineMap centred{sources.map.matrix(chosen, Eigen::indexing::all), Vector::Zero(count)};
  const Moments moments =
      samples::read_moments(samples.average(kernels::MomentSums{centred}), count);
  if (sources.correlation) {
    // Of a rare source these samples may hold only what leaks in from others, so it counts at its
    // full size.
    const Vector scales = moments.covariance.diagonal().cwiseMax(1).cwiseSqrt().cwiseInverse();
    const Matrix measured = scales.asDiagonal() * moments.covariance * scales.asDiagonal();
    evidence.correlation(chosen, chosen) = measured - (*sources.correlation)(chosen, chosen);
    evidence.correlation.diagonal().setZero();
  }
  centred.bias = -moments.mean;
  const std::vector<samples::Profile> profiles = samples::profiles(samples, centred, shape_bins);
  for (Index i = 0; i < count; ++i)
    evidence.shapes[chosen[i]] = shape_from(
        profiles[i], moments.mean(i) + sources.map.bias(chosen[i]), sources.errors(chosen[i]));
}

/// The sources of which more samples may tell otherwise.
std::vector<Index> undecided_sources(const SourceEvidence& evidence) {
  const std::vector<SourceShape>& shapes = evidence.shapes;
  const Index k = std::ssize(shapes);
  const auto looks_gaussian = [k](const SourceShape& shape) { return shape.looks_gaussian(k); };
  const bool has_gaussians = std::count_if(shapes.begin(), shapes.end(), looks_gaussian) > 1;
  std::vector<Index> undecided;
  for (Index i = 0; i < k; ++i) {
    const SourceShape& shape = shapes[i];
    // Among few samples, one chance meeting of two sparse sources makes them correlate.
    const bool is_suspect = (has_gaussians && looks_gaussian(shape)) ||
                            evidence.correlation.col(i).cwiseAbs().maxCoeff() > most_correlation;
    const bool lies_mostly_in_unseen_samples = shape.variance < 0.5;
    if (lies_mostly_in_unseen_samples || shape.is_spike() ||
        (is_suspect && shape.count < most_telling_samples))
      undecided.push_back(i);
  }
  return undecided;
}

}  // namespace

bool SourceShape::looks_gaussian(Index k) const {
  const double departure = (skewness * skewness + kurtosis * kurtosis / 4) / 6;
  return departure * std::min(count, most_telling_samples) <
         gaussian_departure + 2 * static_cast<double>(k);
}

bool SourceShape::is_spike() const {
  // In a short table any skewed source has its largest values in a handful of samples.
  return kurtosis > std::max(count / handful, 2 * handful);
}

bool SourceShape::is_two_sided() const {
  return negative > notable_share && low < -second_side * high;
}

bool SourceShape::is_afloat() const { return low > afloat; }

double SourceEvidence::correlation_bound() const {
  return std::max(most_correlation, most_standard_errors / std::sqrt(static_cast<double>(samples)));
}

SourceEvidence examine_sources(const methods::Separation& separation) {
  const samples::Samples& fitted = separation.fitted;
  const auto* const map = std::get_if<AffineMap>(&separation.readout);
  const LinearSources sources =
      map != nullptr ? linear_sources(map->scaled(separation.units()))
                     : linear_sources(std::get<kernels::PosteriorMoments>(separation.readout));
  const Index k = sources.map.outputs();
  SourceEvidence evidence{std::vector<SourceShape>(k), Matrix::Zero(k, k), fitted.count()};
  std::vector<Index> chosen(k);
  std::iota(chosen.begin(), chosen.end(), 0);
  for (const Index wanted :
       {first_look, second_look, static_cast<Index>(most_telling_samples), fitted.count()}) {
    const samples::Samples seen = fitted.subset(wanted);
    measure(seen, sources, chosen, evidence);
    chosen = undecided_sources(evidence);
    if (chosen.empty() || seen.count() == fitted.count()) break;
  }
  return evidence;
}

}  // namespace orthant::verdict
