#pragma once

#include "mixture/points.hpp"
#include "samples/samples.hpp"

/// The two cones between which the true one lies. Each is k x k, with an edge in each unit column.
namespace orthant::mixture {

/// The rows that give a point's amounts. Edges that coincide share theirs.
Matrix unmixing_of(const Matrix& edges);

/// From within: the cone of the purest points. Right if every material occurs alone.
/// @param known Edges that are given, and come first.
Matrix inner_cone(const Points& points, const Matrix& known = {});

/// From without: the smallest cone that holds the points, but for their noise. Right if every face
/// is well filled.
/// @param samples Any; the optimiser wants some to count its work by.
Matrix outer_cone(const Points& points, const Matrix& start, const samples::Samples& samples);

}  // namespace orthant::mixture
