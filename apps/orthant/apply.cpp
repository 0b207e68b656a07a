#include <memory>

#include "cli.hpp"
#include "signals.hpp"

namespace orthant::app {

Action declare_apply(CLI::App& command) {
  const auto job = std::make_shared<commands::ApplyJob>();
  job->options.should_stop = is_signalled;
  add_result(command, job->result_file);
  add_input(command, job->input);
  add_precision(command, job->options.precision);
  add_threads(command, job->options.threads);
  add_scratch(command, job->options);
  add_output(command, job->output);
  command
      .add_flag("--posterior-variance", job->write_variances, "noisy: also write /source_variance")
      ->group("Output");
  command.footer("Example:\n  orthant apply result.h5 next_scan.h5 -o next_sources.h5");
  return [job](const parallel::Communicator& comm) {
    print_account(comm, commands::apply(comm, *job), job->output);
    return success;
  };
}

}  // namespace orthant::app
