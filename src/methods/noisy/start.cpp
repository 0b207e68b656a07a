#include "methods/noisy/start.hpp"

#include <algorithm>

#include "linalg/dense.hpp"
#include "metrics/metrics.hpp"
#include "prepare/fastica.hpp"

namespace orthant::noisy {
namespace {

Matrix covariance_of(const Observations& observations) {
  return observations.second_moment - observations.mean * observations.mean.transpose();
}

/// The log-likelihood of each output of `unmixing` under one prior, blurred a little.
Vector fit_to_prior(const Observations& subset, const Matrix& unmixing, const Prior& prior) {
  constexpr double blur = 0.3;
  const Index k = unmixing.rows();
  const Matrix white = Matrix::Identity(k, k) / blur;
  const auto map = AffineMap{subset.for_stored(unmixing / blur), unmixing * subset.mean / blur};
  const kernels::PosteriorSums request{make_posterior(white, std::vector<Prior>(k, prior),
                                                      {EStep::shared_ep, Vector::Ones(k)}, map)};
  return read_expectations(subset.samples.average(request), request.posterior, white, map,
                           Matrix::Identity(k, k))
      .log_z;
}

}  // namespace

Noise guess_noise(const Observations& observations, NoiseModel model, Index k) {
  const Matrix covariance = covariance_of(observations);
  const Index d = covariance.rows();
  const Vector spectrum = linalg::eigensystem(covariance).values;
  const Index spare = std::max<Index>(d - k, 0);
  // Without spare dimensions, only the sources' shapes tell the noise, and not if it is faint.
  const bool has_spare = spare + observations.unseen > 0;
  const double floor = std::max(1e-9 * spectrum(0), has_spare ? 0 : 1e-4 * spectrum(d - 1));
  const double variance = has_spare ? (spectrum.tail(spare).sum() + observations.unseen_variance) /
                                          static_cast<double>(spare + observations.unseen)
                                    : spectrum(d - 1) / 2;
  Vector variances = Vector::Constant(d, variance);
  if (model != NoiseModel::isotropic) {
    // What the other channels cannot predict of each is at least its noise.
    const Matrix precision = linalg::inverse(covariance + floor * Matrix::Identity(d, d));
    const double share = std::max(1 - static_cast<double>(k) / static_cast<double>(d), 0.3);
    variances = share * precision.diagonal().cwiseInverse();
  }
  // Covariances over pairs of present values disagree by more than faint noise, and can seem to
  // show none. From too little noise the search does not recover, and from too much it does.
  if (observations.has_gaps()) variances = variances.cwiseMax(0.01 * covariance.diagonal().mean());
  return {model, variances.asDiagonal(), floor};
}

Matrix guess_mixing(const Observations& observations, const Noise& noise, Index k, Init init,
                    bool all_gaussian, Random& random) {
  const Matrix half = noise.inverse_root() * covariance_of(observations);
  const linalg::Eigensystem eigen = linalg::eigensystem(half * noise.inverse_root());
  const Index rank = std::min(k, eigen.values.size());
  const Vector variances = eigen.values.head(rank).cwiseMax(1e-12 * eigen.values(0));
  const Vector signal = (variances.array() - 1).max(0.05 * variances.array()).sqrt();
  Matrix axes = noise.root() * eigen.vectors.leftCols(rank) * signal.asDiagonal();
  if (k > rank || init == Init::random) return axes * linalg::random_orthogonal(rank, k, random);
  if (init == Init::identity || all_gaussian) return axes;
  const Matrix whitening = variances.cwiseSqrt().cwiseInverse().asDiagonal() *
                           eigen.vectors.leftCols(rank).transpose() * noise.inverse_root();
  const Matrix rotation = prepare::rough_rotation(
      prepare::start_population(observations.samples, k), observations.for_stored(whitening),
      linalg::random_orthogonal(k, k, random));
  return axes * rotation.transpose();
}

Matrix assign_columns(const Observations& observations, const Parameters& start,
                      const Constraints& constraints) {
  const Matrix& mixing = start.mixing;
  const Index k = mixing.cols();
  // merit(j, i): how well column j, with sign(j, i), serves source i.
  Matrix merit = Matrix::Identity(k, k) * 1e-6;
  Matrix sign = Matrix::Ones(k, k);
  if (constraints.positive) sign = mixing.colwise().sum().cwiseSign().transpose().replicate(1, k);

  const Observations subset{observations.samples.subset(2000), observations.mean};
  const Matrix spread = mixing * mixing.transpose() + start.noise.covariance();
  Matrix unmixing = linalg::solve(spread, mixing).transpose();
  const Vector deviations = (unmixing * mixing).diagonal().cwiseSqrt();
  unmixing.array().colwise() /= deviations.array();
  const bool all_alike = std::all_of(start.priors.begin(), start.priors.end(),
                                     [&](const Prior& prior) { return prior == start.priors[0]; });
  for (Index i = 0; i < k; ++i) {
    const Prior& prior = start.priors[i];
    if (all_alike && is_symmetric(prior)) break;
    if (const Index twin =
            std::find(start.priors.begin(), start.priors.end(), prior) - start.priors.begin();
        twin < i) {
      merit.col(i) += merit.col(twin);
      sign.col(i) = sign.col(twin);
      continue;
    }
    const Vector upright = fit_to_prior(subset, unmixing, prior);
    const Vector flipped = fit_to_prior(subset, -unmixing, prior);
    merit.col(i) += upright.cwiseMax(flipped);
    if (!is_symmetric(prior)) sign.col(i) = (upright - flipped).cwiseSign();
  }
  for (Index i = 0; i < constraints.known_directions.cols(); ++i) {
    const Vector cosines =
        mixing.colwise().normalized().transpose() * constraints.known_directions.col(i);
    merit.col(i) = 1000 * cosines.cwiseAbs();
    sign.col(i) = cosines.cwiseSign();
  }

  const std::vector<Index> column_of = metrics::best_matching(merit.array() - merit.minCoeff());
  Matrix assigned(mixing.rows(), k);
  for (Index i = 0; i < k; ++i) {
    const Vector column = (sign(column_of[i], i) < 0 ? -1 : 1) * mixing.col(column_of[i]);
    assigned.col(i) = constraints.nearest(i, column);
    if (assigned.col(i).norm() < 0.1 * column.norm())
      assigned.col(i) = constraints.nearest(i, column.cwiseAbs());
  }
  return assigned;
}

}  // namespace orthant::noisy
