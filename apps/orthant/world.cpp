#include "world.hpp"

#include <cstdio>
#include <cstdlib>
#include <orthant/orthant.hpp>

#include "commands.hpp"

namespace orthant::app {
namespace {

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

void report_internal(const std::exception& error) {
  std::fprintf(stderr, "orthant: internal error: %s\n", error.what());
}

#if ORTHANT_WITH_MPI
/// On one node no network is involved, so spare Open MPI its search for one, and without a
/// launcher its helper daemon: a third of a second together. The user's own settings win.
void shorten_start_up() {
  const std::string ranks = variable("OMPI_COMM_WORLD_SIZE");
  const bool launched =
      !(ranks + variable("PMIX_RANK") + variable("PMI_RANK") + variable("SLURM_STEP_ID")).empty();
  if (!launched) {
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    // Such processes would all share one temporary folder, and remove it from under each other.
    setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
  }
  if (!launched || (!ranks.empty() && ranks == variable("OMPI_COMM_WORLD_LOCAL_SIZE")))
    setenv("OMPI_MCA_pml", "ob1", 0);
}
#endif

}  // namespace

#if ORTHANT_WITH_MPI

int in_world(int& argc, char**& argv, const std::function<int(const Communicator&)>& body) {
  shorten_start_up();
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
  const MpiCommunicator world(MPI_COMM_WORLD);
  int status = failure;
  try {
    status = body(world);
  } catch (const std::exception& error) {
    report_internal(error);
    MPI_Abort(MPI_COMM_WORLD, failure);
  }
  // mpirun kills the other ranks when one exits with an error, so let the root print first.
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return status;
}

#else

int in_world(int& /*argc*/, char**& /*argv*/,
             const std::function<int(const Communicator&)>& body) try {
  for (const char* count : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (std::strtol(variable(count).c_str(), nullptr, 10) <= 1) continue;
    std::fputs("orthant: error: this build has no MPI; run it without a launcher\n", stderr);
    return bad_input;
  }
  return body({});
} catch (const std::exception& error) {
  report_internal(error);
  return failure;
}

#endif

}  // namespace orthant::app
