#include "mixture/evidence.hpp"

#include <cmath>
#include <numbers>
#include <unordered_map>

#include "base/random.hpp"
#include "kernels/faces.hpp"
#include "linalg/dense.hpp"
#include "mixture/bounds.hpp"
#include "mixture/constants.hpp"

namespace orthant::mixture {
namespace {

using Array = Eigen::ArrayXXd;

/// The variances of the directions across their mean: k - 1 of them.
Vector spreads_of(const Points& points) {
  const Vector mean = points.mean().normalized();
  const Matrix across = points.directions - points.directions * mean * mean.transpose();
  return linalg::eigensystem(across.transpose() * points.weights.asDiagonal() * across)
      .values.head(points.k() - 1)
      .cwiseMax(least_variance);
}

/// Each point's chain of faces. Arrays are points x k, and column q - 1 is the face of q edges.
struct Chains {
  Array residuals;
  /// Of the even density on the face: log of (q - 1)! / (sqrt(det A'A) (sum of s)^q).
  Array log_densities;
  Eigen::ArrayXXi faces;
  Index face_count = 0;
  /// The point's distances from the face's q rims, for one face after another.
  std::vector<float> depths;

  Chains(const Points& points, const Matrix& edges)
      : residuals(points.directions.rows(), points.k()),
        log_densities(residuals.rows(), points.k()),
        faces(residuals.rows(), points.k()) {
    const Index k = points.k();
    // A face is known by the sum of its edges' random keys.
    Random random(0, Random::Purpose::checksum);
    std::vector<std::uint64_t> keys(k);
    for (std::uint64_t& key : keys) key = random.bits();
    std::unordered_map<std::uint64_t, int> numbers;
    kernels::FaceFit fit(edges.transpose() * edges);
    const RowMajorMatrix overlaps = points.directions * edges;
    Array squared_heights(overlaps.rows(), k);
    for (Index n = 0; n < overlaps.rows(); ++n) {
      fit.start(overlaps.row(n).data(), points.directions.row(n).squaredNorm());
      for (Index q = k; q > 0; --q) {
        std::uint64_t key = 0;
        double total = least_variance;
        for (Index i = 0; i < k; ++i) {
          if (!fit.uses(i)) continue;
          key += keys[i];
          total += std::abs(fit.amount(i));
          depths.push_back(static_cast<float>(fit.significance(i)));
        }
        residuals(n, q - 1) = fit.residual();
        log_densities(n, q - 1) = -static_cast<double>(q) * std::log(total);
        faces(n, q - 1) = numbers.try_emplace(key, numbers.size()).first->second;
        const Index weakest = fit.weakest();
        squared_heights(n, q - 1) = 1 / fit.variance(weakest);
        fit.toggle(weakest);
      }
    }
    // det A'A is the product of each edge's squared height over those before. Noise gives every
    // face some thickness, or two edges that coincide would seem to explain anything near them.
    Eigen::ArrayXd log_determinants = Eigen::ArrayXd::Zero(overlaps.rows());
    for (Index q = 1; q <= k; ++q) {
      log_determinants += (squared_heights.col(q - 1).max(0) + points.variance).log();
      log_densities.col(q - 1) += std::lgamma(q) - log_determinants / 2;
    }
    face_count = std::ssize(numbers);
  }

  /// The log probability that each point lies within each face's rims, under heavy-tailed noise.
  Array log_inside(double variance) const {
    const Eigen::ArrayXd t =
        Eigen::Map<const Eigen::ArrayXf>(depths.data(), std::ssize(depths)).cast<double>();
    const Eigen::ArrayXd inside = (0.5 + t / (2 * (2 * variance + t.square()).sqrt())).max(1e-12);
    Array result(residuals.rows(), residuals.cols());
    for (Index n = 0, next = 0; n < result.rows(); ++n)
      for (Index q = result.cols(); q > 0; next += q--)
        result(n, q - 1) = inside.segment(next, q).prod();
    return result.max(std::numeric_limits<double>::min()).log();
  }
};

}  // namespace

FaceLikelihood face_likelihood(const Points& points, const Matrix& edges) {
  // Of EM, for the faces' weights and the scale; later ones change no ranking.
  constexpr int rounds = 8;
  constexpr double nu = degrees_of_freedom;
  const Index k = points.k();
  const Matrix units = edges.colwise().normalized();
  if (!units.allFinite() || std::pow(linalg::svd(units).values(k - 1), 2) < least_variance)
    return {no_evidence, points.variance};
  Chains chains(points, units);
  // The further dimension stands for all that lies outside.
  if (const double typical = points.weights.dot(points.misfits); typical > 0)
    chains.residuals.colwise() += points.misfits.array() * (points.variance / typical);
  // The number of dimensions across each face.
  const Eigen::Array<double, 1, Eigen::Dynamic> across =
      Eigen::ArrayXd::LinSpaced(k, static_cast<double>(k), 1);
  chains.log_densities.rowwise() +=
      across.unaryExpr([](double p) { return std::lgamma((nu + p) / 2) - std::lgamma(nu / 2); });

  Eigen::ArrayXd log_weights =
      Eigen::ArrayXd::Constant(chains.face_count, -std::log(chains.face_count));
  double variance = points.variance;
  double likelihood = 0;
  double purity = 0;
  Array inside;
  for (int round = 0; round < rounds; ++round) {
    if (round % 2 == 0) inside = chains.log_inside(variance);
    const Array stretch = 1 + chains.residuals / (nu * variance);
    Array terms = chains.log_densities + inside - stretch.log().rowwise() * ((nu + across) / 2) +
                  chains.faces.unaryExpr([&](int face) { return log_weights(face); });
    terms.rowwise() -= across / 2 * std::log(nu * std::numbers::pi * variance);
    const Eigen::ArrayXd largest = terms.rowwise().maxCoeff();
    Array shares = (terms.colwise() - largest).max(-80).exp();
    const Eigen::ArrayXd totals = shares.rowwise().sum();
    likelihood = points.weights.dot((largest + totals.log()).matrix());

    shares.colwise() *= points.weights.array() / totals;
    purity = shares.col(0).sum();
    log_weights.setConstant(least_variance);
    for (Index i = 0; i < shares.size(); ++i) log_weights(chains.faces(i)) += shares(i);
    log_weights = log_weights.log();
    variance =
        std::max(((shares * chains.residuals / stretch).rowwise() * (1 + across / nu)).sum() /
                     (shares.rowwise() * across).sum(),
                 points.variance / 100);
  }
  const double log_spread = spreads_of(points).array().log().sum() + std::log(points.variance);
  const double of_gaussian =
      -(static_cast<double>(k) * std::log(2 * std::numbers::pi * std::numbers::e) + log_spread) / 2;
  return {likelihood - of_gaussian, variance, purity};
}

bool fills_every_face(const Points& points, const Matrix& edges) {
  const auto k = static_cast<double>(points.k());
  // Scaled so that the mean lies in the middle, and the shares of a point sum to about one.
  Matrix unmixing = unmixing_of(edges);
  const Vector sizes = k * unmixing * points.mean();
  if (!(sizes.minCoeff() > 0)) return false;
  unmixing = sizes.cwiseInverse().asDiagonal() * unmixing;
  if (std::sqrt(points.variance) * unmixing.rowwise().norm().maxCoeff() > face_layer) return false;
  Array shares = points.directions * unmixing.transpose();
  shares.colwise() /= Eigen::ArrayXd(shares.rowwise().sum());
  // A cluster on an edge touches all faces but one, and says nothing of where they run.
  const Vector between =
      (shares.rowwise().maxCoeff() < (points.k() == 2 ? k : 1 - widest_cluster / 2))
          .select(points.weights, 0);
  // A face that cuts through a cloud has as many points in each such layer beyond it.
  constexpr double cost_of_stray = 4;
  const Array counts =
      (shares < face_layer).cast<double>() - cost_of_stray * (shares < -face_layer).cast<double>();
  const Vector beside = counts.matrix().transpose() * between;
  // For each of a face's unknowns, as for those of any regression.
  constexpr double least_points = 10;
  const double least =
      std::max((k - 1) * face_layer / 2, least_points * k * points.weights.squaredNorm());
  return beside.minCoeff() >= least;
}

double gain_by_chance(const Points& points) {
  // A point on a face gains the log of the cloud's width over the noise.
  return static_cast<double>(points.k()) * points.weights.squaredNorm() *
         (spreads_of(points) / points.variance).array().log1p().sum() / 2;
}

}  // namespace orthant::mixture
