#pragma once

#include <orthant/table.hpp>

namespace orthant::parallel {

class Communicator;

/// The bytes that this rank may count on: the least of the node's available memory, the control
/// group's limit and SLURM's grant, divided among the node's ranks. Collective.
Index memory_per_rank(const Communicator& comm);

}  // namespace orthant::parallel
