#pragma once

#include <optional>

#include "optimize/monitor.hpp"
#include "samples/samples.hpp"

namespace orthant::nonneg {

/// The fixed-step rules of Oja and Plumbley's experiment, each step a full pass.
struct PaperRule {
  Optimizer optimizer;  ///< `gradient` or `pca`.
  std::optional<double> step;
  double tolerance;
};

/// Follows a rule from `unmixing`, and leaves the end point there.
optimize::Outcome follow_rule(const PaperRule& rule, const samples::Samples& samples,
                              const Vector& mean, Matrix& unmixing, optimize::Monitor& monitor);

}  // namespace orthant::nonneg
