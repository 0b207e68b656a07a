#pragma once

#include <map>

#include "cli.hpp"

namespace orthant::app {

/// The subcommands and their options.
class Program {
 public:
  Program();

  /// Local. Throws `InputError`.
  Action parse(int argc, char** argv);
  const CLI::App& options() const { return app_; }

 private:
  CLI::App app_;
  std::map<const CLI::App*, Action> actions_;
};

}  // namespace orthant::app
