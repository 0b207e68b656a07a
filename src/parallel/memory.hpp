#pragma once

#include <orthant/table.hpp>

namespace orthant::parallel {

class Ranks;

/// The bytes that this rank may count on: the least of the node's available memory, the control
/// group's limit and SLURM's grant, divided among the node's ranks. Collective.
Index memory_per_rank(const Ranks& comm);

}  // namespace orthant::parallel
