#pragma once

#include <functional>
#include <orthant/communicator.hpp>

namespace orthant::app {

/// Runs `body` on all ranks of the job, which starts and ends MPI if the build has it, and returns
/// its status. An exception is taken to be one rank's alone, and ends the job.
int in_world(int& argc, char**& argv, const std::function<int(const Communicator&)>& body);

}  // namespace orthant::app
