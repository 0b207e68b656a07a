#pragma once

#include "kernels/faces.hpp"
#include "prepare/frame.hpp"

namespace orthant::mixture {

/// An orthonormal basis of the columns' span.
Matrix orthonormal(const Matrix& columns);
/// The columns' parts outside an orthonormal basis.
Matrix outside(const Matrix& basis, const Matrix& columns);
/// The frame's leading principal axes, in the data's units.
Matrix leading_axes(const prepare::Frame& frame, Index count);

/// The directions in which points lie, with each weighted by how well its own is known.
struct Subspace {
  /// Orthonormal, by falling second moment of the weighted directions.
  Matrix axes;
  Vector moments;
  kernels::DirectionWeight weight;
  Vector weights;
  /// Each point's squared length outside the first k axes.
  Vector residuals;
};

/// Improves `axes` and the weights in turn.
/// @param points One in each row, and none of them zero.
/// @param axes Orthonormal: k or more.
/// @param least_noise The squared length that noise is known to have at least.
Subspace weighted_subspace(const Matrix& points, const Matrix& axes, Index k, double least_noise,
                           const kernels::Unseen& unseen = {});

/// Turns the axes so that the first k span the known directions, and the strongest beside those.
/// The axes must span the known ones.
void include_directions(Subspace& subspace, const Matrix& known, Index k);

/// What the points' directions have outside an orthonormal basis, scaled so that the squares of a
/// column sum to that channel's weighted mean misfit.
Matrix weighted_residuals(const Matrix& points, const Matrix& basis, const Vector& weights);

/// The weight for points with these squared lengths and residuals, from the darkest quarter.
/// Without residuals nothing measures the noise, and a point of the mean squared length counts
/// half.
kernels::DirectionWeight weight_for(const Vector& squared_lengths, const Vector& residuals);

/// The line through the medians of the darkest and the brightest quarter; it never falls.
kernels::Unseen unseen_for(const Vector& squared_lengths, const Vector& residuals);

/// The indices of the rows that are not zero, nor only what rounding has left of that.
std::vector<Index> non_zero_rows(const Matrix& points);

}  // namespace orthant::mixture
