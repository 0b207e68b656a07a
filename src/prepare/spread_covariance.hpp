#pragma once

#include "prepare/wide.hpp"
#include "samples/store.hpp"
#include "samples/team.hpp"

namespace orthant::prepare {

bool can_spread_covariance(const parallel::Ranks& comm);

/// Builds the covariance block-cyclically from the source's exact values, and solves it with
/// ScaLAPACK. Collective; the result is on the root.
linalg::Eigensystem solve_block_cyclic(const samples::Team& team, const samples::Source& source,
                                       const kernels::Scaling& scaling, const samples::Store& cache,
                                       const Coordinates& coordinates, Index count);

}  // namespace orthant::prepare
