#pragma once

#include <orthant/option_table.hpp>
#include <string>
#include <vector>

namespace orthant::app {

enum ExitStatus { success = 0, failure = 1, bad_input = 2, not_converged = 3, stopped = 75 };

/// What the command line says: the library's options, and the few that concern only the program.
struct Arguments {
  Job job;
  std::string result_file;
  std::string truth_file;
  bool json = false;
  bool quiet = false;
  bool dry_run = false;
  bool sums = false;
};

struct Command {
  const char* name;
  const char* help;
  /// Its arguments, and its options that are not in the library's table.
  std::vector<std::string> own;
  const char* example;
  ExitStatus (*run)(const Communicator&, const Arguments&);
  /// Whether it stops by itself on SIGUSR1 and SIGTERM. The others are short.
  bool heeds_signals = false;
};

const std::vector<Command>& commands();

}  // namespace orthant::app
