#include <fmt/format.h>

#include <csignal>
#include <cstdlib>
#include <orthant/error.hpp>

#include "manual.hpp"
#include "parallel/environment.hpp"
#include "program.hpp"
#include "signals.hpp"

// Weak, as other BLAS lack them.
extern "C" __attribute__((weak)) void openblas_set_num_threads(int threads);
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" __attribute__((weak)) int blas_thread_shutdown_();

namespace orthant::app {
namespace {

using parallel::environment;

/// On one node no network is involved, so spare Open MPI its search for one, and without a
/// launcher its helper daemon: a third of a second together. The user's own settings win.
void shorten_start_up() {
  const std::string ranks = environment("OMPI_COMM_WORLD_SIZE");
  const bool launched =
      !(ranks + environment("PMIX_RANK") + environment("PMI_RANK") + environment("SLURM_STEP_ID"))
           .empty();
  if (!launched) {
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    // Such processes would all share one temporary folder, and remove it from under each other.
    setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
  }
  if (!launched || (!ranks.empty() && ranks == environment("OMPI_COMM_WORLD_LOCAL_SIZE")))
    setenv("OMPI_MCA_pml", "ob1", 0);
}

int run(const parallel::Communicator& comm, Program& program, int argc, char** argv) {
  const auto complain = [&](const std::string& message, ExitStatus status) {
    if (comm.is_root())
      fmt::print(stderr, "orthant: {}{}\n", status == stopped ? "" : "error: ", message);
    return status;
  };
  try {
    // Some nodes may not see the file of --config.
    const Action action = comm.all_or_none([&] { return program.parse(argc, argv); });
    return action(comm);
  } catch (const Stopped& stop) {
    return complain(stop.what(), stopped);
  } catch (const InputError& error) {
    return complain(error.what(), bad_input);
  } catch (const Error& error) {
    return complain(error.what(), failure);
  }
}

}  // namespace
}  // namespace orthant::app

// NOLINTNEXTLINE(bugprone-exception-escape): declaring the options fails always or never.
int main(int argc, char** argv) {
  orthant::app::catch_signals();
  orthant::app::Program program;
  // The build asks for these, where MPI may not be allowed to start.
  if (const std::string_view first = argc == 2 ? argv[1] : "";
      first == "--man" || first == "--completion") {
    const auto write = first == "--man" ? orthant::app::man_page : orthant::app::bash_completion;
    return std::fputs(write(program.options()).c_str(), stdout) < 0 ? 1 : 0;
  }
  // OpenBLAS's idle threads would spin beside ours for the first tenth of a second.
  if (openblas_set_num_threads != nullptr) openblas_set_num_threads(1);
  if (blas_thread_shutdown_ != nullptr) blas_thread_shutdown_();
  orthant::app::shorten_start_up();
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit is then an error like a full disk
  // HDF5's clean-up crashes after a file failed to close, and there is nothing for it to do.
  // It is skipped only if the library starts before MPI does.
  H5dont_atexit();
  H5open();
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
  int status = orthant::app::failure;
  try {
    const orthant::parallel::Communicator comm(MPI_COMM_WORLD);
    status = orthant::app::run(comm, program, argc, argv);
    // mpirun kills the other ranks when one exits with an error, so let the root print first.
    std::fflush(nullptr);
    MPI_Barrier(MPI_COMM_WORLD);
  } catch (const std::exception& error) {
    // Only this rank knows, so the others cannot be asked to finish.
    std::fprintf(stderr, "orthant: internal error: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, status);
  }
  MPI_Finalize();
  return status;
}
