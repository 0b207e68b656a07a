#pragma once

#include <vector>

#include "kernels/marker.hpp"
#include "methods/nonneg/edge.hpp"
#include "prepare/frame.hpp"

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

/// If the data is non-negative, what takes a direction among the stored samples to the channels,
/// each in its own deviations. Otherwise it has no rows.
/// @param inverse The same in the data's units.
Matrix way_to_channels(const prepare::Frame& frame, const Matrix& inverse);

/// The sources as they are reported: upright, and measured from the data's own zero unless that
/// would make them negative.
/// @param zero The stored sample that stands for x = 0.
/// @param to_channels From `way_to_channels`: the sign that makes a column non-negative is up.
AffineMap ground(const Edges& edges, const Moments& moments, const Vector& zero,
                 const Matrix& to_channels);

}  // namespace orthant::nonneg
