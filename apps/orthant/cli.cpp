#include "cli.hpp"

namespace orthant::app {

void add_input(CLI::App& command, io::InputSpec& input) {
  command
      .add_option("input", input.locations, "FILE or FILE:/dataset: HDF5, .npy, text, WAV or TIFF")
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
}

void add_scratch(CLI::App& command, Options& options) {
  command
      .add_option("--scratch", options.scratch,
                  "A folder for what does not fit in memory; default TMPDIR or /var/tmp")
      ->group("Resources")
      ->type_name("DIR");
}

void add_output(CLI::App& command, io::Destination& output) {
  command.add_option("-o,--output", output.path, "The HDF5 file to write")
      ->required()
      ->group("Output")
      ->type_name("FILE");
  command.add_flag("--force", output.force, "Replace the output if it exists")->group("Output");
}

void add_resources(CLI::App& command, Precision& precision, std::optional<int>& threads) {
  add_choice<Precision>(command, "--precision", precision,
                        "Of the samples in memory and of the output; default single")
      ->group("Resources");
  command.add_option("--threads", threads, "Per rank; by default its share of the CPUs it may use")
      ->group("Resources")
      ->type_name("N");
}

}  // namespace orthant::app
