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
/// An eighth of a deviation wide at the mean, and reaching a lone spike among 10^9 samples.
constexpr kernels::Bins shape_bins{2, 4, 14};

/// Sources as a linear function of the stored samples, with unit variance under the model.
struct LinearSources {
  AffineMap map;
  /// As the model expects it; none if that is unknown.
  std::optional<Matrix> correlation;
};

LinearSources linear_sources(const AffineMap& map) {
  return {map, Matrix::Identity(map.outputs(), map.outputs())};
}

/// The Gaussian part m0 = C h of the posterior mean. As h = J s + noise of covariance J, the
/// covariance of m0 is C (J J + J) C.
LinearSources linear_sources(const kernels::PosteriorMoments& moments) {
  const kernels::Posterior& posterior = moments.posterior;
  const Matrix spread = to_matrix(posterior.covariance);
  const Matrix gain = spread * to_matrix(posterior.coupling);
  const Matrix covariance = gain * (gain.transpose() + spread);
  const Vector scales = reciprocals(covariance.diagonal().cwiseMax(0).cwiseSqrt());
  if (posterior.mixing.rows == 0)
    return {posterior.start.scaled(scales), scales.asDiagonal() * covariance * scales.asDiagonal()};
  // A gap stands at its channel's mean, which adds errors that correlate.
  AffineMap map = posterior.start;
  map.matrix.leftCols(posterior.mixing.rows) =
      spread * to_matrix(posterior.mixing).transpose() * to_vector(posterior.gains).asDiagonal();
  return {map.scaled(scales), std::nullopt};
}

/// @param profile Of the source less `centre`.
SourceShape shape_from(const samples::Profile& profile, double centre) {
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
          .negative = profile.share_below(-clearly_negative - centre)};
}

/// Measures the chosen sources' shapes, in one pass.
void measure_shapes(const samples::Samples& samples, const AffineMap& sources,
                    const Vector& centres, const std::vector<Index>& chosen,
                    std::vector<SourceShape>& shapes) {
  const AffineMap centred{sources.matrix(chosen, Eigen::indexing::all),
                          sources.bias(chosen) - centres(chosen)};
  const std::vector<samples::Profile> profiles = samples::profiles(samples, centred, shape_bins);
  for (Index i = 0; i < std::ssize(chosen); ++i)
    shapes[chosen[i]] = shape_from(profiles[i], centres(chosen[i]));
}

/// The sources of which more samples may tell otherwise.
std::vector<Index> undecided_sources(const std::vector<SourceShape>& shapes) {
  const Index k = std::ssize(shapes);
  const auto may_pass_yet = [k](const SourceShape& shape) {
    return shape.count < most_telling_samples && shape.looks_gaussian(k);
  };
  const bool has_gaussians = std::count_if(shapes.begin(), shapes.end(), may_pass_yet) > 1;
  std::vector<Index> undecided;
  for (Index i = 0; i < k; ++i) {
    const bool lies_in_unseen_samples = shapes[i].variance < 0.5;
    if (lies_in_unseen_samples || shapes[i].is_spike() ||
        (has_gaussians && may_pass_yet(shapes[i])))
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

SourceEvidence examine_sources(const samples::Samples& fitted, const kernels::Readout& readout) {
  const LinearSources sources =
      std::visit([](const auto& outputs) { return linear_sources(outputs); }, readout);
  const Index k = sources.map.outputs();
  const samples::Samples few = fitted.subset(first_look);
  const Moments moments = samples::read_moments(few.average(kernels::MomentSums{sources.map}), k);
  SourceEvidence evidence{std::vector<SourceShape>(k), Matrix::Zero(k, k),
                          static_cast<double>(few.count())};
  if (sources.correlation) {
    // Of a rare source these samples may hold only what leaks in from others, so it counts at its
    // full size.
    const Vector scales = moments.covariance.diagonal().cwiseMax(1).cwiseSqrt().cwiseInverse();
    evidence.correlation =
        scales.asDiagonal() * moments.covariance * scales.asDiagonal() - *sources.correlation;
    evidence.correlation.diagonal().setZero();
  }

  std::vector<Index> chosen(k);
  std::iota(chosen.begin(), chosen.end(), 0);
  measure_shapes(few, sources.map, moments.mean, chosen, evidence.shapes);
  Index seen = few.count();
  for (const Index wanted : {static_cast<Index>(most_telling_samples), fitted.count()}) {
    chosen = undecided_sources(evidence.shapes);
    if (chosen.empty() || seen == fitted.count()) break;
    const samples::Samples more = fitted.subset(wanted);
    measure_shapes(more, sources.map, moments.mean, chosen, evidence.shapes);
    seen = more.count();
  }
  return evidence;
}

}  // namespace orthant::verdict
