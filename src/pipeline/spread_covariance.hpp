#pragma once

#include "samples/source.hpp"
#include "samples/store.hpp"
#include "whiten/wide.hpp"

namespace orthant::pipeline {

/// Builds the covariance block-cyclically from the source's exact values, and solves it with
/// ScaLAPACK. Collective; the result is on the root.
linalg::Eigensystem solve_block_cyclic(const samples::Team& team, const samples::Source& source,
                                       const kernels::Scaling& scaling, const samples::Store& cache,
                                       const whiten::Coordinates& coordinates, Index count);

}  // namespace orthant::pipeline
