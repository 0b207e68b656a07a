#include "methods/noisy/e_step.hpp"

#include <fmt/format.h>

#include <cmath>
#include <orthant/error.hpp>

#include "linalg/dense.hpp"

namespace orthant::noisy {
namespace {

/// The posterior given that each source comes from one named component.
kernels::Combination combine(const std::vector<kernels::MixturePrior>& mixtures, Index number,
                             const Matrix& coupling) {
  const Index k = coupling.rows();
  kernels::Combination result;
  Vector mean(k);
  Vector variance(k);
  for (Index i = 0; i < k; number /= mixtures[i++].count) {
    result.components.push_back(number % mixtures[i].count);
    const auto& part = mixtures[i].components[result.components.back()];
    result.log_weight += std::log(part.weight);
    mean(i) = part.mean;
    variance(i) = part.variance;
  }
  // (J + B^-1)^-1 = (I + B J)^-1 B, which allows components of zero width.
  const Matrix system = Matrix::Identity(k, k) + variance.asDiagonal() * coupling;
  const Matrix shrink = linalg::inverse(system);
  const Matrix curvature = coupling * shrink;
  result.covariance = to_table(shrink * variance.asDiagonal());
  result.mean = to_list(shrink * mean);
  result.curvatures = to_list(curvature.diagonal());
  result.log_weight -= (mean.dot(curvature * mean) + linalg::log_abs_determinant(system)) / 2;
  return result;
}

std::vector<kernels::Combination> all_combinations(const std::vector<Prior>& priors,
                                                   const Matrix& coupling) {
  constexpr Index most = 8192;
  std::vector<kernels::MixturePrior> mixtures;
  Index count = 1;
  for (const Prior& prior : priors) {
    const auto mixture = as_mixture(prior);
    if (!mixture || (count *= mixture->count) > most)
      throw InputError(fmt::format(
          "`e_step` exact: needs mixture, binary or Gaussian priors with at most {} combinations "
          "of components; use fewer sources, or per-sample-ep",
          most));
    mixtures.push_back(*mixture);
  }
  std::vector<kernels::Combination> combinations;
  for (Index number = 0; number < count; ++number)
    combinations.push_back(combine(mixtures, number, coupling));
  return combinations;
}

/// Shared EP gives the tilted curvatures. Linear response turns them into the covariance that
/// makes the gradient exact at any Lambda: C + C diag((<v_i> - C_ii) / C_ii^2) C.
void read_shared_spread(const kernels::Posterior& posterior, const Vector& curvature,
                        Expectations& result) {
  const Index k = curvature.size();
  const Matrix c = to_matrix(posterior.covariance);
  Vector excess(k);
  result.matching_precisions.resize(k);
  result.site_strengths.resize(k);
  for (Index i = 0; i < k; ++i) {
    const double lambda = posterior.precisions[i];
    const double tau = posterior.cavity_variance(i);
    const double gain = 1 + lambda * tau;
    excess(i) = gain * (lambda - gain * curvature(i));
    result.matching_precisions(i) = curvature(i) / std::max(1 - tau * curvature(i), 1e-9);
    result.site_strengths(i) = result.matching_precisions(i) * tau;
  }
  const Matrix scaled = c * excess.asDiagonal();
  result.covariance = c + scaled * c;
}

}  // namespace

kernels::Posterior make_posterior(const Matrix& mixing, const std::vector<Prior>& priors,
                                  const Approximation& approximation) {
  const Matrix coupling = mixing.transpose() * mixing;
  const Matrix precision = coupling + Matrix(approximation.precisions.asDiagonal());
  const Matrix covariance = linalg::inverse(precision);

  kernels::Posterior posterior;
  posterior.e_step = approximation.kind;
  posterior.start = linear_map(covariance * mixing.transpose());
  posterior.coupling = to_table(coupling);
  posterior.precisions = to_list(approximation.precisions);
  posterior.covariance = to_table((covariance + covariance.transpose()) / 2);
  posterior.log_determinant = -linalg::log_abs_determinant(precision);
  posterior.priors = priors;
  posterior.tolerance = approximation.tolerance;
  if (approximation.kind == EStep::exact)
    posterior.combinations = all_combinations(priors, coupling);
  return posterior;
}

void allow_for_gaps(kernels::Posterior& posterior, const Matrix& mixing, const Vector& gains,
                    const Vector& offsets) {
  posterior.start = linear_map(Matrix::Zero(mixing.cols(), 2 * mixing.rows()));
  posterior.mixing = to_table(mixing);
  posterior.gains = to_list(gains);
  posterior.offsets = to_list(offsets);
}

kernels::Posterior make_posterior(const Matrix& mixing, const std::vector<Prior>& priors,
                                  const Approximation& approximation, const AffineMap& to_white,
                                  bool has_gaps) {
  kernels::Posterior posterior = make_posterior(mixing, priors, approximation);
  if (has_gaps) {
    allow_for_gaps(posterior, mixing, to_white.matrix.diagonal(), to_white.bias);
  } else {
    posterior.start = to_white.mixed(posterior.start.matrix);
  }
  return posterior;
}

double read_log_likelihood(samples::Averages averages, const kernels::Posterior& posterior,
                           double misfit) {
  const Index k = posterior.start.outputs();
  averages.skip(k * (posterior.start.matrix.cols() + 2 * k + 2));
  const Vector log_z = averages.vector(k);
  double sum = averages.scalar();
  if (posterior.mixing.rows == 0) sum -= misfit / 2;
  if (posterior.e_step != EStep::shared_ep) return sum;
  const Vector lambda = to_vector(posterior.precisions);
  sum += (posterior.log_determinant + lambda.array().log().sum()) / 2;
  for (Index i = 0; i < k; ++i) {
    const double gain = 1 + lambda(i) * posterior.cavity_variance(i);
    sum += log_z(i) + std::log(two_pi * gain / lambda(i)) / 2;
  }
  return sum;
}

Expectations read_expectations(samples::Averages averages, const kernels::Posterior& posterior,
                               const Matrix& mixing, const AffineMap& to_white,
                               const Matrix& second_moment) {
  const Index d = mixing.rows();
  const Index k = mixing.cols();
  const samples::Averages unread = averages;
  Matrix u_gamma = to_white.matrix * averages.matrix(k, posterior.start.matrix.cols())
                                         .leftCols(to_white.matrix.cols())
                                         .transpose();
  const Matrix gamma_gamma = averages.symmetric(k);
  u_gamma += to_white.bias * averages.vector(k).transpose();

  // m = F u + C gamma and r = (I - A F) u - F' gamma, so their moments follow from those of u and
  // gamma. Unlike a difference of <u m'> and A <m m'>, these lose no digits at low noise.
  const Matrix c = to_matrix(posterior.covariance);
  const Matrix filter_t = mixing * c;
  const Matrix rest = Matrix::Identity(d, d) - filter_t * mixing.transpose();
  const Matrix rest_moment = rest * second_moment;
  const Matrix r_u = rest_moment - filter_t * u_gamma.transpose();
  const Matrix r_gamma = rest * u_gamma - filter_t * gamma_gamma;
  const Matrix u_m = second_moment * filter_t + u_gamma * c;
  const Matrix gamma_m = u_gamma.transpose() * filter_t + gamma_gamma * c;
  Expectations result;
  result.means = filter_t.transpose() * u_m + c * gamma_m;
  result.residual_by_mean = r_u * filter_t + r_gamma * c;
  result.residuals = r_u * rest - r_gamma * filter_t.transpose();

  const Matrix spread = averages.symmetric(k);
  result.squared_slopes = averages.vector(k);
  result.log_z = averages.vector(k);
  const Vector lambda = to_vector(posterior.precisions);
  const bool has_gaps = posterior.mixing.rows > 0;
  averages.skip(1);
  result.log_likelihood = read_log_likelihood(
      unread, posterior, rest_moment.trace() + static_cast<double>(d) * std::log(two_pi));
  result.unconverged = averages.scalar();
  result.magnitude = lambda.dot(result.means.diagonal()) + result.log_z.cwiseAbs().sum();
  if (posterior.e_step == EStep::shared_ep) {
    read_shared_spread(posterior, spread.diagonal(), result);
  } else {
    result.covariance = spread;
  }
  for (const Prior& prior : posterior.priors) {
    const Index count = kernels::parameter_count(prior);
    result.prior_information.push_back(count > 0 ? averages.symmetric(count) : Matrix());
    result.prior_scores.push_back(count > 0 ? averages.vector(count) : Vector());
  }
  result.spread = mixing * result.covariance;
  result.presence.setOnes(d);
  if (has_gaps) {
    // Each sample has its own F and C, so the kernel has summed these directly.
    const Matrix moments = averages.symmetric(2 * d + k);
    result.residuals = moments.topLeftCorner(d, d);
    result.residual_by_mean = moments.block(0, d, d, k);
    result.means = moments.block(d, d, k, k);
    result.presence = averages.vector(2 * d + k).tail(d);
    result.spread = averages.matrix(d, k);
    result.magnitude = lambda.dot(result.means.diagonal());
  }
  return result;
}

}  // namespace orthant::noisy
