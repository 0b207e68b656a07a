#include "cli.hpp"

#include <fmt/format.h>

#include "io/formats.hpp"

namespace orthant::app {

void add_input(CLI::App& command, io::InputSpec& input) {
  command.add_option("input", input.locations, "FILE or FILE:/dataset: " + io::format_names())
      ->required()
      ->type_name("");
  command.option_defaults()->group("Input");
  command
      .add_option_function<std::string>(
          "--channel-axis",
          [&input](const std::string& text) { input.channel_axes = io::parse_axes(text); },
          "The axes that hold the channels; by default those that the file names, or the last")
      ->type_name("A[,B]|none");
  command
      .add_option_function<std::string>(
          "--join",
          [&input](const std::string& text) { input.joins_channels = text == "channels"; },
          "How several inputs are joined; default samples")
      ->check(CLI::IsMember({"samples", "channels"}))
      ->type_name("");
  command
      .add_option("--mask", input.masks,
                  "Non-zero entries are kept, the rest get NaN sources; once, or once per input")
      ->allow_extra_args(false)
      ->type_name("FILE:/dataset");
  command
      .add_option("--fill-value", input.fill_value,
                  "Marks missing values; 0 counts only in samples that are all 0")
      ->type_name("V");
}

void add_scratch(CLI::App& command, Options& options) {
  command
      .add_option("--scratch", options.scratch,
                  "A folder for what does not fit in memory; default TMPDIR or /var/tmp")
      ->group("Resources")
      ->type_name("DIR");
}

CLI::Option* add_output(CLI::App& command, io::Destination& output, const std::string& kind) {
  CLI::Option* option =
      command.add_option("-o,--output", output.path, "The " + kind + " file to write");
  command.add_flag("--force", output.force, "Replace the output if it exists")->group("Output");
  return option->required()->group("Output")->type_name("FILE");
}

void add_result(CLI::App& command, std::string& path) {
  command.add_option("result", path, "A file that `orthant fit` wrote")->required()->type_name("");
}

void add_precision(CLI::App& command, Precision& precision) {
  add_choice<Precision>(command, "--precision", precision,
                        "Of the samples in memory and of the output; default single")
      ->group("Resources");
}

void add_threads(CLI::App& command, std::optional<int>& threads) {
  command.add_option("--threads", threads, "Per rank; by default its share of the CPUs it may use")
      ->group("Resources")
      ->type_name("N");
}

void print_account(const parallel::Communicator& comm, const commands::Account& account,
                   const io::Destination& output) {
  if (!comm.is_root()) return;
  for (const std::string& note : account.notes) fmt::print(stderr, "note: {}\n", note);
  if (account.log_likelihood)
    fmt::print("log-likelihood per sample: {:.8f}\n", *account.log_likelihood);
  fmt::print(stderr, "{}: {}\n", output.path, account.written);
}

}  // namespace orthant::app
