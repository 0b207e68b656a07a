#pragma once

#include "mixture/points.hpp"

/// How well a cone explains points, in nats a point: a score that compares across models.
namespace orthant::mixture {

/// For a cone whose edges do not span k dimensions.
constexpr double no_evidence = -1e6;

struct FaceLikelihood {
  /// The mean log density of the directions, over that of a Gaussian cloud of the same spread.
  double gain = 0;
  /// The learned scale of the distances from the faces, squared.
  double variance = 0;
  /// The share of the points that rest on a single edge.
  double purity = 0;
};

/// Under a mixture over the cone's faces, in k + 1 dimensions. Each face has a learned weight, an
/// even density on it, and Student's noise across it and at its rim. A point is put only on the k
/// faces that it meets as it loses its weakest edge, again and again; so any k can be scored.
/// @param edges k x k
FaceLikelihood face_likelihood(const Points& points, const Matrix& edges);

/// Whether the points fill the cone up to every face, well beyond their noise: between the edges,
/// each face has at least half as many beside it as an even density would give. No other cone then
/// holds them as closely.
bool fills_every_face(const Points& points, const Matrix& edges);

/// The gain that a cone gets by being fitted to these very points: each of its k faces can be laid
/// through k - 1 of them.
double gain_by_chance(const Points& points);

}  // namespace orthant::mixture
