#pragma once

#include "base/random.hpp"
#include "methods/noisy/likelihood.hpp"

namespace orthant::noisy {

/// A noise covariance to start from, for k sources: what probabilistic PCA leaves over.
Noise guess_noise(const Observations& observations, NoiseModel model, Index k);

/// Probabilistic PCA, turned by FastICA on a subset unless `init` says otherwise. Sources beyond
/// the number of dimensions get random columns.
Matrix guess_mixing(const Observations& observations, const Noise& noise, Index k, Init init,
                    bool all_gaussian, Random& random);

/// Orders and signs the columns to suit each source's prior and the known columns.
Matrix assign_columns(const Observations& observations, const Parameters& start,
                      const Constraints& constraints);

}  // namespace orthant::noisy
