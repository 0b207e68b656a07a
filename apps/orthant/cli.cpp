#include "cli.hpp"

namespace orthant::app {

void add_input(CLI::App& command, commands::Input& input) {
  command.add_option("input", input.location, "An HDF5 file, or FILE:/dataset")
      ->required()
      ->type_name("");
  command
      .add_option("--channel-axis", input.channel_axis,
                  "The axis that holds the channels; by default the one that the file names, or "
                  "the last")
      ->group("Input")
      ->type_name("AXIS");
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
