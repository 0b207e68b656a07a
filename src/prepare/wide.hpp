#pragma once

#include "linalg/dense.hpp"
#include "optimize/trail.hpp"
#include "samples/samples.hpp"

/// The covariance's leading eigenvectors, where no rank may hold a channels x channels matrix.
namespace orthant::prepare {

/// factors * (u - mean), for scaled channels u: these are what is decomposed.
struct Coordinates {
  Vector factors;
  Vector mean;
};

/// Subspace iteration, which never forms the covariance. The first `wanted` of the `count` vectors
/// are iterated until they rest, or plainly will not.
linalg::Eigensystem iterate_subspace(const samples::Samples& scaled, const Coordinates& coordinates,
                                     Index count, Index wanted, std::uint64_t seed,
                                     optimize::Trail trail);

}  // namespace orthant::prepare
