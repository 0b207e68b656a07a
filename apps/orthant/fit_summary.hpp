#pragma once

#include "commands/commands.hpp"

/// What `fit` prints when it is done. Words go to standard error, and JSON to standard output.
namespace orthant::app {

struct Verbosity {
  bool json = false;
  bool quiet = false;
};

void print_summary(const commands::FitJob& job, const commands::FitOutcome& outcome, int ranks,
                   Verbosity verbosity);
void print_plan(const commands::Plan& plan, Verbosity verbosity);

}  // namespace orthant::app
