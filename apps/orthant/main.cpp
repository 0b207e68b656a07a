#include <fmt/format.h>

#include <csignal>
#include <cstdlib>
#include <map>
#include <orthant/error.hpp>

#include "cli.hpp"
#include "parallel/environment.hpp"
#include "signals.hpp"

// Weak, as other BLAS lack them.
extern "C" __attribute__((weak)) void openblas_set_num_threads(int threads);
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" __attribute__((weak)) int blas_thread_shutdown_();

namespace orthant::app {
namespace {

using parallel::environment;

/// Takes a file's options as those of the subcommand that was given.
class SubcommandConfig : public CLI::ConfigTOML {
 public:
  explicit SubcommandConfig(const CLI::App& app) : app_(app) {}

  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    std::vector<CLI::ConfigItem> entries = CLI::ConfigTOML::from_config(input);
    for (CLI::ConfigItem& item : entries)
      for (const CLI::App* command : app_.get_subcommands())
        if (item.parents.empty()) item.parents = {command->get_name()};
    return entries;
  }

 private:
  const CLI::App& app_;
};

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

int run(const parallel::Communicator& comm, int argc, char** argv) {
  CLI::App app("Separates mixed signals, x = A s, on one core or under mpirun.", "orthant");
  app.set_version_flag("--version", "orthant " ORTHANT_VERSION);
  app.require_subcommand(1);
  app.set_config("--config", "",
                 "Read options from lines such as `sources = 9`; the command line wins")
      ->type_name("FILE");
  app.config_formatter(std::make_shared<SubcommandConfig>(app));
  app.allow_config_extras(CLI::config_extras_mode::error);
  app.fallthrough();
  app.get_formatter()->column_width(32);
  app.footer(
      "Example:\n  mpirun -n 2 orthant fit scan.h5 -k 9 -o result.h5\n\n"
      "Exit status: 0 done; 1 failure; 2 bad options or input; 3 not converged, but written;\n75 "
      "stopped: run it again.");
  std::map<const CLI::App*, Action> actions;
  const auto add = [&](const char* name, Action (*declare)(CLI::App&), const char* help) {
    CLI::App* command = app.add_subcommand(name, help);
    actions[command] = declare(*command);
  };
  add("fit", declare_fit, "Find the sources and the mixing in a data set");
  add("apply", declare_apply, "Compute the sources of other data with a fitted model");
  add("rebuild", declare_rebuild, "Write the data again from chosen sources");
  add("report", declare_report, "Write one HTML page that shows and judges a result");
  add("simulate", declare_simulate, "Write a synthetic mixture with its truth");
  add("score", declare_score, "Compare a result with the truth");
  add("info", declare_info, "Show what is in an input, a result or a checkpoint");

  const auto complain = [&](const std::string& message, ExitStatus status) {
    if (comm.is_root())
      fmt::print(stderr, "orthant: {}{}\n", status == stopped ? "" : "error: ", message);
    return status;
  };
  try {
    app.parse(argc, argv);
    const CLI::App* command = app.get_subcommands().front();
    const std::string& name = command->get_name();
    if (name != "fit" && name != "apply" && name != "rebuild") release_signals();
    return actions.at(command)(comm);
  } catch (const CLI::Success& request) {
    return comm.is_root() ? app.exit(request) : success;
  } catch (const CLI::ParseError& error) {
    const auto given = app.get_subcommands();
    return complain(fmt::format("{}; see `orthant {}--help`", error.what(),
                                given.empty() ? "" : given.front()->get_name() + " "),
                    bad_input);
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

int main(int argc, char** argv) {
  orthant::app::catch_signals();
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
    status = orthant::app::run(comm, argc, argv);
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
