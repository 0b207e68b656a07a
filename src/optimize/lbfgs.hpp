#pragma once

#include <algorithm>
#include <limits>
#include <optional>

#include "base/matrix.hpp"
#include "optimize/monitor.hpp"

namespace orthant::optimize {

struct Evaluation {
  double value = 0;
  /// With respect to a step from the evaluated point.
  Vector gradient;
  /// How far rounding may have moved the value.
  double noise = 0;

  friend void serialize(auto& archive, Evaluation& e) { archive(e.value, e.gradient, e.noise); }
};

/// A function to minimise, with its current point. Steps are relative to that point, so the point
/// may live on a manifold.
class Problem {
 public:
  virtual ~Problem() = default;

  /// Evaluates a trial point. An empty step means the current point.
  virtual Evaluation try_step(const Vector& step) = 0;
  /// Makes the last trial point the current one.
  virtual void accept() = 0;
  /// Lets the problem change its function at the current point, and gives the new evaluation.
  virtual std::optional<Evaluation> adapt() { return std::nullopt; }
  /// An approximate inverse Hessian at the current point, applied to a vector.
  virtual Vector precondition(const Vector& gradient) const = 0;
  /// A step's size as a multiple of the longest that may be trusted.
  virtual double boldness(const Vector& step) const = 0;
  /// Cuts a step back to what the problem's constraints allow.
  virtual void confine(Vector& /*step*/) const {}
  /// The figure that is compared with the tolerance.
  virtual double distance(const Vector& step, const Vector& /*gradient*/) const {
    return step.cwiseAbs().maxCoeff();
  }
  /// Of the stored samples, at the current point.
  virtual Matrix unmixing() const = 0;
  /// Lists all that `accept` and `adapt` change.
  virtual void state(Archive& archive) = 0;
};

struct Settings {
  double tolerance = 0;
  /// The distance that rounding alone would cause.
  double resolution = 0;
  /// For this search alone; the monitor holds the overall limit.
  Index max_iterations = std::numeric_limits<Index>::max();
  /// Textbook BFGS: keep every step, and never rescale the first guess at the curvature.
  bool plain_bfgs = false;
};

/// What a search on these samples needs where the user gave no tolerance: a share of the sampling
/// error, the smaller the less a pass costs.
inline double share_of_sampling_error(Index samples, Index k) {
  return std::clamp(static_cast<double>(samples * k * k) / 2e10, 0.01, 0.3);
}

/// Preconditioned L-BFGS. Leaves the problem at the best point found.
Outcome minimize(Problem& problem, const Settings& settings, Monitor& monitor);

}  // namespace orthant::optimize
