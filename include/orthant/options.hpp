#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <orthant/table.hpp>
#include <string>

namespace orthant {

enum class Method { nonneg };
enum class Optimizer { lbfgs, gradient, pca };
enum class Init { automatic, identity, random };
enum class Precision { float32, float64 };

/// One step of a search.
struct Iteration {
  std::string stage;     ///< What is being minimised, and on which share of the samples.
  double objective = 0;  ///< Per sample; lower is better. Comparable within a stage.
  double distance = 0;   ///< The figure that is compared with the tolerance.
  double progress = 0;   ///< A guess at the finished share of this stage, 0 to 1.
  double passes = 0;     ///< Work so far, in full passes; subsets count pro rata.
  double seconds = 0;    ///< Since the fit began.
};

/// Every rank passes the same options. Setting one that the method would ignore is an error.
struct Options {
  Method method = Method::nonneg;
  Optimizer optimizer = Optimizer::lbfgs;
  /// Number of sources; by default the numerical rank of the data.
  std::optional<Index> sources;
  /// Scale the channels to unit variance before reducing the dimension.
  bool standardize = false;

  Init init = Init::automatic;
  /// Start from this sources x channels matrix, an earlier result's `unmixing`.
  std::optional<Table> initial_unmixing;
  /// Step size of `gradient` and `pca`.
  std::optional<double> step;
  std::optional<Index> max_iterations;
  /// Converged once no entry of the next step exceeds this, in radians.
  std::optional<double> tolerance;
  std::uint64_t seed = 0;

  /// Of the stored samples and the passes. Moments and steps are always float64.
  Precision precision = Precision::float32;
  /// Per rank; by default this rank's share of the CPUs that it may run on.
  std::optional<int> threads;

  /// The true channels x sources mixing of unit-variance sources: adds the errors to the history.
  std::optional<Table> true_mixing;
  /// Called on rank 0 only. The library itself prints nothing.
  std::function<void(const Iteration&)> on_iteration;
  std::function<void(const std::string&)> on_note;
};

}  // namespace orthant
