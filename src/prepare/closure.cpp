#include "prepare/closure.hpp"

#include <algorithm>

#include "linalg/dense.hpp"
#include "prepare/noise_floor.hpp"

namespace orthant::prepare {
namespace {

/// Standard errors that chance seldom exceeds.
constexpr double significant = 3;
/// Stretches of the excerpt that are left out in turn: few enough to be longer than a map's blobs.
constexpr Index jackknife_parts = 20;
/// Two channels exclude each other if their product's mean is below this share of their means'
/// product. An offset that lifts uniform signals of opposite sign above zero leaves two thirds.
constexpr double exclusive_overlap = 0.6;
/// Values below this share of the largest may be float32's rounding, summed over the channels.
constexpr double rounding_share = 1e-5;

bool mean_leaves_axes(const Frame& frame, const Spectrum& spectrum, Index k, double spread) {
  const Vector mean = spectrum.weights.cwiseProduct(frame.channels.mean);
  const Vector white = spectrum.whitening(frame.span, k) * frame.channels.mean;
  const Vector rest = mean - spectrum.loadings(frame.span, k) * white;
  const double noise = k < frame.span.rank() ? spectrum.axes.variances(k) : 0;
  // Noise also tilts the axes, which then miss a distant mean.
  return rest.squaredNorm() > clear_ratio * noise * (1 + spread * white.squaredNorm()) &&
         rest.norm() > rounding_share * mean.norm();
}

struct Curvature {
  double value = 0;
  double variance = 0;  ///< Of its estimate, were the sources and the samples independent.
};

/// With T the third moments of white coordinates, sum T_ijk^2 - sum_i (sum_j T_ijj)^2: Mardia's
/// skewness less that of Mori, Rohatgi and Szekely. Under any mixing it is zero for independent
/// sources, negative for a shared brightness, and k (k - 1) for k + 1 that exclude each other.
/// One coordinate has none; Pearson's criterion then tells whether it is bounded on both sides.
Curvature curvature_of(const Matrix& scores) {
  const auto count = static_cast<double>(scores.rows());
  const Index k = scores.cols();
  Matrix z = scores.rowwise() - scores.colwise().mean();
  z *= linalg::symmetric_power(z.transpose() * z / count, -0.5);
  Matrix slices(k * k, k);
  for (Index i = 0; i < k; ++i)
    slices.col(i) = flatten(z.transpose() * (z.col(i).asDiagonal() * z) / count);
  const Vector lengths = z.rowwise().squaredNorm();
  const double squares = slices.squaredNorm();
  const double traces = (z.transpose() * lengths / count).squaredNorm();
  const double fourth = lengths.squaredNorm() / count;
  // The second term is for sparse sources, which may by chance never meet.
  const double variance = 4 * squares * (fourth - static_cast<double>(k * k) - traces) +
                          2 * (squares * squares - (slices.transpose() * slices).squaredNorm());
  return {k == 1 ? 3 + 1.5 * squares - fourth : squares - traces, variance / count};
}

bool fills_a_simplex(const Matrix& scores) {
  const Index count = scores.rows();
  if (count < jackknife_parts) return false;
  const Curvature whole = curvature_of(scores);
  if (!(whole.value > significant * std::sqrt(std::max(whole.variance, 0.0)))) return false;
  // Smooth sources vary more than that, which a jackknife shows; it also removes the bias.
  Eigen::ArrayXd values(jackknife_parts);
  for (Index part = 0; part < jackknife_parts; ++part) {
    const Index before = part * count / jackknife_parts;
    const Index after = count - (part + 1) * count / jackknife_parts;
    Matrix rest(before + after, scores.cols());
    rest << scores.topRows(before), scores.bottomRows(after);
    values(part) = curvature_of(rest).value;
  }
  const double variance = (jackknife_parts - 1) * (values - values.mean()).square().mean();
  const double bias = (jackknife_parts - 1) * (values.mean() - whole.value);
  return whole.value - bias > significant * std::sqrt(std::max(variance, whole.variance));
}

/// In non-negative data, whether one channel is dark where another is bright. It shows the species
/// of a reaction, whose path does not fill their simplex.
bool has_exclusive_channels(const Frame& frame, const Spectrum& spectrum, Index k) {
  const Matrix loadings = spectrum.loadings(frame.span, k);
  const Vector mean = spectrum.weights.cwiseProduct(frame.channels.mean);
  const Vector noise = residuals_of(frame, spectrum, k).cwiseAbs().colwise().maxCoeff();
  const double rounding = rounding_share * mean.cwiseAbs().maxCoeff();
  std::vector<Index> bright;
  for (Index j = 0; j < mean.size(); ++j) {
    const double reach = noise(j) + rounding;
    if (spectrum.weights(j) * frame.excerpt.col(j).minCoeff() < -clear_ratio * reach) return false;
    if (mean(j) > reach) bright.push_back(j);
  }
  const Matrix relative =
      mean(bright).cwiseInverse().asDiagonal() * loadings(bright, Eigen::indexing::all);
  for (Index i = 0; i < relative.rows(); ++i)
    if (1 + (relative * relative.row(i).transpose()).minCoeff() < exclusive_overlap) return true;
  return false;
}

}  // namespace

bool sums_to_one(const Frame& frame, const Spectrum& spectrum, Index k, double spread) {
  return frame.excerpt.size() > 0 && mean_leaves_axes(frame, spectrum, k, spread) &&
         (fills_a_simplex(leading_scores(frame, spectrum, k)) ||
          has_exclusive_channels(frame, spectrum, k));
}

}  // namespace orthant::prepare
