#pragma once

#include "methods/noisy/likelihood.hpp"

/// The optimisers that Petersen and Winther compare. Each works on all samples, and stops on the
/// same measure as the default: small steps alone prove nothing, as EM's shrink with the noise.
namespace orthant::noisy {

struct Estimate {
  Parameters parameters;
  Expectations expected;
  optimize::Outcome outcome;
  /// How many samples the priors were learned on.
  Index prior_samples = 0;
};

/// EM, or overrelaxed EM, which doubles its step after each success.
Estimate expectation_maximization(const Observations& observations, const Parameters& start,
                                  const Unknowns& unknowns, bool overrelax, double tolerance,
                                  optimize::Monitor& monitor);

/// The easy-gradient recipe: plain BFGS on the E-step's gradient.
Estimate easy_gradient(const Observations& observations, const Parameters& start,
                       const Unknowns& unknowns, double tolerance, optimize::Monitor& monitor);

/// Variational Bayes EM with a relevance prior on each column. It removes the columns that the
/// data does not support. The noise is isotropic.
Estimate variational_em(const Observations& observations, Parameters start,
                        const Unknowns& unknowns, double tolerance, optimize::Monitor& monitor);

}  // namespace orthant::noisy
