#pragma once

#include <optional>
#include <string>
#include <variant>

#include "methods/nonneg/edge_fit.hpp"
#include "methods/nonneg/edges.hpp"
#include "methods/nonneg/nonneg.hpp"
#include "methods/nonneg/shape.hpp"

namespace orthant::nonneg {

/// A refinement that has run on the pilot, ready to go on with more samples.
struct Candidate {
  Refinement kind;
  std::variant<ShapeFit, EdgeFit> fit;
  Edges edges;
};

struct Choice {
  /// None if the sources are signed.
  std::optional<Candidate> candidate;
  std::string reason;
};

/// Runs the wanted refinement on a pilot, or for `automatic` runs them in turn and keeps the one
/// with the sharpest edges. The pilot's size is bounded, so no decision grows more eager with N.
/// Outliers are taken out of `pilot`.
Choice choose_refinement(samples::Population& pilot, const Space& space,
                         const std::optional<Matrix>& start, const Options& options,
                         optimize::Monitor& monitor);

}  // namespace orthant::nonneg
