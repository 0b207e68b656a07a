#pragma once

#include <optional>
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

  /// Whether more samples would sharpen every edge further, as they do only without noise.
  bool is_sharp() const;
};

/// Runs the refinements of the paper's solution on a pilot. Its size is bounded, so no decision
/// grows more eager with N.
class Trials {
 public:
  /// Keeps references to all but the start. Outliers are taken out of `pilot`.
  Trials(samples::Population& pilot, const Space& space, const std::optional<Matrix>& start,
         const Options& options, optimize::Monitor& monitor);

  /// `shape` or `floor` as wanted, or the one with the sharper edges. None if the data is plainly
  /// signed, and neither was asked for. The space must have k white coordinates.
  std::optional<Candidate> independent(Refinement wanted);
  /// The smaller cone of two: from the paper's solution, and from the rotation about the origin.
  Candidate cone();

 private:
  AffineMap papers_solution();
  Candidate shape(const Edges& from);
  Candidate floor(const Edges& from);

  samples::Population& pilot_;
  const Space& space_;
  optimize::Monitor& monitor_;
  Index k_;
  Random random_;
  Matrix rotation_;
  bool is_rotated_ = false;
};

}  // namespace orthant::nonneg
