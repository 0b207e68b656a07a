#pragma once

#include <optional>

#include "optimize/monitor.hpp"
#include "samples/samples.hpp"

/// The paper's solution: the rotation of white coordinates that is least negative.
namespace orthant::nonneg {

struct Rotation {
  Matrix matrix;
  optimize::Outcome outcome;
};

/// Independent outputs near `rotation`, each with the sign that makes its mean positive.
/// @param white White coordinates with their mean.
Matrix independent_start(const samples::Population& population, const AffineMap& white,
                         const Matrix& rotation);

/// Minimises to well within these samples' sampling error.
/// @param mean Of `basis`, or zero if it is whitened about the origin.
Rotation rotate_roughly(const samples::Samples& samples, const AffineMap& basis, const Vector& mean,
                        const Matrix& start, optimize::Monitor& monitor);

/// Minimises to a tolerance: on subsets first, and with a check for false resting points.
Rotation rotate(const samples::Population& all, const AffineMap& white, Matrix start,
                double tolerance, optimize::Monitor& monitor);

}  // namespace orthant::nonneg
