#pragma once

// All of the library. Only mpi.hpp needs MPI's header.

#include <orthant/config.hpp>
#include <orthant/option_table.hpp>
#include <orthant/separation.hpp>
#include <orthant/tools.hpp>

#if ORTHANT_WITH_MPI
#include <orthant/mpi.hpp>
#endif
