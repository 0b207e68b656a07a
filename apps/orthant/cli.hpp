#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <string>

#include "commands/commands.hpp"
#include "names.hpp"

namespace orthant::app {

enum ExitStatus { success = 0, failure = 1, bad_input = 2, not_converged = 3, stopped = 75 };

/// What a subcommand does once its options are parsed.
using Action = std::function<ExitStatus(const parallel::Communicator&)>;

/// Each declares its options on `command`.
Action declare_fit(CLI::App& command);
Action declare_apply(CLI::App& command);
Action declare_rebuild(CLI::App& command);
Action declare_report(CLI::App& command);
Action declare_simulate(CLI::App& command);
Action declare_score(CLI::App& command);
Action declare_info(CLI::App& command);

void add_input(CLI::App& command, io::InputSpec& input);
CLI::Option* add_output(CLI::App& command, io::Destination& output,
                        const std::string& kind = "HDF5");
void add_result(CLI::App& command, std::string& path);
void add_precision(CLI::App& command, Precision& precision);
void add_threads(CLI::App& command, std::optional<int>& threads);
void add_scratch(CLI::App& command, Options& options);

/// On the root: the notes and a closing line, to standard error.
void print_account(const parallel::Communicator& comm, const commands::Account& account,
                   const io::Destination& output);

/// An option that takes one of an enumeration's names.
template <class Enum, class Target>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, Target& target,
                        const std::string& help) {
  std::vector<std::string> spellings;
  for (const auto& [name, value] : names(Enum{})) spellings.push_back(name);
  const auto assign = [&target](const std::string& given) { target = *named<Enum>(given); };
  return command.add_option_function<std::string>(flag, assign, help)
      ->check(CLI::IsMember(spellings))
      ->type_name("");
}

}  // namespace orthant::app
