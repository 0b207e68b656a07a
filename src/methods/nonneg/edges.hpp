#pragma once

#include <vector>

#include "kernels/marker.hpp"
#include "methods/nonneg/edge.hpp"

/// What a set of outputs' distributions say: where their edges are, and which way is up.
namespace orthant::nonneg {

/// Outputs of unit variance, each turned to have its sharper edge below, and moved to have it at
/// zero.
struct Edges {
  AffineMap outputs;
  std::vector<Edge> lower;
  /// Of the turned outputs about their means.
  std::vector<Profile> profiles;
  /// Picks the samples that lie far beyond an edge.
  kernels::Rule outliers;

  /// Two passes.
  Edges(const samples::Population& population, const Matrix& unmixing);

  /// E, the mean of log(blur + 1 / N): lower for outputs that are better separated.
  double score() const;
  /// Whether the outputs look bounded on a side, whatever their mean.
  bool look_non_negative() const;
  double least_blur() const;
};

/// The sources as they are reported: upright, and measured from the data's own zero unless that
/// would make them negative.
/// @param zero The stored sample that stands for x = 0.
AffineMap ground(const Edges& edges, const Moments& moments, const Vector& zero);

}  // namespace orthant::nonneg
