#pragma once

#include "linalg/dense.hpp"
#include "optimize/trail.hpp"
#include "samples/samples.hpp"
#include "samples/source.hpp"
#include "samples/store.hpp"

/// The covariance's leading eigenvectors, where no rank may hold a channels x channels matrix.
/// Both ways decompose that of the coordinates factors * (u - mean), for scaled channels u.
namespace orthant::whiten {

struct Coordinates {
  Vector factors;
  Vector mean;
};

/// Subspace iteration, which never forms the covariance. The first `wanted` of the `count` vectors
/// are iterated until they rest, or plainly will not.
linalg::Eigensystem iterate_subspace(const samples::Samples& scaled, const Coordinates& coordinates,
                                     Index count, Index wanted, std::uint64_t seed,
                                     optimize::Trail trail);

/// Builds the covariance block-cyclically from the source's exact values, and solves it with
/// ScaLAPACK. Collective; the result is on the root.
linalg::Eigensystem solve_block_cyclic(const samples::Team& team, const samples::Source& source,
                                       const kernels::Scaling& scaling, const samples::Store& cache,
                                       const Coordinates& coordinates, Index count);

}  // namespace orthant::whiten
