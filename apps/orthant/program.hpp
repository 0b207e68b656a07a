#pragma once

#include <CLI/CLI.hpp>

#include "commands.hpp"

namespace orthant::app {

/// The command line, as the library's table and the list of subcommands make it.
class Program {
 public:
  Program();

  /// Local; it returns what is then to be done by all ranks. Throws `InputError`.
  std::function<ExitStatus(const Communicator&)> parse(int argc, char** argv);
  const CLI::App& options() const { return app_; }

 private:
  void add_own(CLI::App& command, const std::string& name);
  void add_from_table(CLI::App& command, const Option& option);

  CLI::App app_;
  Arguments arguments_;
  std::vector<std::string> inputs_;
};

}  // namespace orthant::app
