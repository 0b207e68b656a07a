#pragma once

#include <functional>
#include <span>

#include "kernels/block.hpp"
#include "kernels/requests.hpp"

/// The E-step kernels. Each works through a group of samples, from the posterior means m0 that the
/// Gaussian stand-in priors would give.
namespace orthant::kernels {

/// A group's values, with a row per source and whole rows side by side.
template <class T>
struct Inference {
  Panel<T> start;  ///< m0; the only input
  Panel<T> gamma;  ///< Zero past the last sample.
  Panel<T> mean;
  Panel<T> variance;
  Panel<T> scores;  ///< A row per learned parameter; zero past the last sample.
  Index samples = 0;
  /// With gaps: the stored samples, as input, and (r, m, w), zero past the last sample.
  Panel<T> stored;
  Panel<T> residuals;
};

/// The sums of `PosteriorSums` that depend on the kind of E-step.
struct InferenceSums {
  double* spread;
  double* squared_slopes;
  double* log_z;
  double* log_ratio;
  double* unconverged;
  double* gap_spread = nullptr;

  InferenceSums(double* first, Index k)
      : spread(first),
        squared_slopes(spread + k * k),
        log_z(squared_slopes + k),
        log_ratio(log_z + k),
        unconverged(log_ratio + 1) {}
};

template <class T>
using Inferrer = std::function<void(const Inference<T>&, const InferenceSums&)>;

/// Each keeps a reference to its `posterior`.
template <class T>
Inferrer<T> shared_ep(const Posterior& posterior);
/// The E-steps that keep a k x k matrix per lane. Their algebra needs float64.
Inferrer<double> per_sample_inferrer(const Posterior& posterior);

std::function<void(const Block&, std::span<double>)> posterior_kernel(const PosteriorSums& request,
                                                                      Precision precision);
std::function<void(const Block&, void*)> posterior_emitter(const PosteriorMoments& readout,
                                                           Precision precision);

}  // namespace orthant::kernels
