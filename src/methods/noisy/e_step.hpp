#pragma once

#include <numbers>
#include <vector>

#include "kernels/requests.hpp"
#include "methods/noisy/priors.hpp"
#include "samples/averages.hpp"

/// The E-step, which all optimisers share. It works where the noise is white: u = A s + N(0, I).
namespace orthant::noisy {

constexpr double two_pi = 2 * std::numbers::pi;

/// Larger stand-ins would cost float32 digits; they arise only where the choice does not matter,
/// or where shared EP fails anyway.
constexpr double largest_precision = 30;

/// How the posterior is approximated.
struct Approximation {
  EStep kind = EStep::shared_ep;
  /// Lambda: each prior's Gaussian stand-in. Only shared EP's answer depends on it.
  Vector precisions;
  double tolerance = 1e-3;

  friend void serialize(auto& archive, Approximation& a) {
    archive(a.kind, a.precisions, a.tolerance);
  }
};

/// The posterior for stored samples u.
kernels::Posterior make_posterior(const Matrix& mixing, const std::vector<Prior>& priors,
                                  const Approximation& approximation);

/// Makes it one for samples with gaps, stored as values v and their flags, with u = gains v +
/// offsets.
void allow_for_gaps(kernels::Posterior& posterior, const Matrix& mixing, const Vector& gains,
                    const Vector& offsets);

/// The posterior for stored samples z, where u = to_white z + bias. Samples with gaps have
/// twice as many stored rows as `to_white`, which is then diagonal, has columns.
kernels::Posterior make_posterior(const Matrix& mixing, const std::vector<Prior>& priors,
                                  const Approximation& approximation, const AffineMap& to_white,
                                  bool has_gaps = false);

/// Averages over the samples, with m the posterior mean and r = u - A m.
struct Expectations {
  double log_likelihood = 0;
  /// The size of the terms that cancel in it.
  double magnitude = 0;
  Matrix means;             ///< <m m'>
  Matrix covariance;        ///< The mean posterior covariance.
  Matrix residual_by_mean;  ///< <r m'>
  Matrix residuals;         ///< <r r'>
  Matrix spread;            ///< A times the posterior covariance.
  /// The share of samples that have each channel; r and `spread` count only those.
  Vector presence;
  Vector squared_slopes;  ///< <(g_i m_i)^2>, for g = A'r
  Vector log_z;           ///< Shared EP only: each source's <log Z_i>.
  /// Shared EP only: the Lambda that would match the variances, and Lambda times the cavity's.
  Vector matching_precisions;
  Vector site_strengths;
  double unconverged = 0;
  /// Per learned prior, the mean of its parameters' scores and of their outer product.
  std::vector<Vector> prior_scores;
  std::vector<Matrix> prior_information;

  friend void serialize(auto& archive, Expectations& e) {
    archive(e.log_likelihood, e.magnitude, e.means, e.covariance, e.residual_by_mean, e.residuals,
            e.spread, e.presence, e.squared_slopes, e.log_z, e.matching_precisions,
            e.site_strengths, e.unconverged, e.prior_scores, e.prior_information);
  }
};

/// Per sample, from a pass's averages.
/// @param misfit Without gaps: <u'(I - A C A')u> + d log(2 pi), the Gaussian part.
double read_log_likelihood(samples::Averages averages, const kernels::Posterior& posterior,
                           double misfit);

/// @param second_moment <u u'> over the samples that `averages` were taken on.
Expectations read_expectations(samples::Averages averages, const kernels::Posterior& posterior,
                               const Matrix& mixing, const AffineMap& to_white,
                               const Matrix& second_moment);

}  // namespace orthant::noisy
