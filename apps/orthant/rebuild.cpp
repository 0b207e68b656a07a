#include <memory>

#include "cli.hpp"
#include "signals.hpp"

namespace orthant::app {

Action declare_rebuild(CLI::App& command) {
  const auto job = std::make_shared<commands::RebuildJob>();
  job->options.should_stop = is_signalled;
  add_result(command, job->result_file);
  const auto add_sources = [&](const std::string& flag, const char* help) {
    const auto assign = [job, flag](const std::string& text) {
      job->sources = io::parse_ranges(flag, text);
      job->keeps = flag == "--keep";
    };
    return command.add_option_function<std::string>(flag, assign, help)
        ->type_name("0,2-5")
        ->group("Sources");
  };
  CLI::Option* keep = add_sources("--keep", "Write the model of these sources alone");
  add_sources("--drop", "Subtract these sources from the input, and keep the rest of it")
      ->excludes(keep);
  add_input(command, job->input);
  add_choice<Precision>(command, "--precision", job->precision,
                        "Of the output; by default one that holds the input's values")
      ->group("Resources");
  add_threads(command, job->options.threads);
  add_scratch(command, job->options);
  add_output(command, job->output);
  command.footer("Example:\n  orthant rebuild result.h5 eeg.h5 --drop 0 -o without_blinks.h5");
  return [job](const parallel::Communicator& comm) {
    print_account(comm, commands::rebuild(comm, *job), job->output);
    return success;
  };
}

}  // namespace orthant::app
