#include "program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <orthant/config.hpp>

#include "printing.hpp"
#include "signals.hpp"

namespace orthant::app {
namespace {

/// Takes a file's options as those of the subcommand that was given.
class SubcommandConfig : public CLI::ConfigTOML {
 public:
  explicit SubcommandConfig(const CLI::App& app) : app_(app) {}

  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    std::vector<CLI::ConfigItem> entries = CLI::ConfigTOML::from_config(input);
    for (const CLI::App* command : app_.get_subcommands()) {
      const std::vector own{command->get_name()};
      // All subcommands set one job, so the others' sections must not reach them.
      std::erase_if(entries, [&](const CLI::ConfigItem& entry) {
        const bool marks_section = entry.name == "++" || entry.name == "--";
        return !entry.parents.empty() &&
               std::ranges::count(commands(), entry.parents[0], &Command::name) > 0 &&
               (marks_section || entry.parents != own);
      });
      for (CLI::ConfigItem& entry : entries) {
        if (!entry.parents.empty() && entry.parents != own) continue;  // CLI11 refuses it
        entry.parents = own;
        std::replace(entry.name.begin(), entry.name.end(), '_', '-');
        const CLI::Option* option =
            command->get_option_no_throw((entry.name.size() > 1 ? "--" : "-") + entry.name);
        if (option == nullptr)
          throw CLI::ConfigError(fmt::format("{}: {} is no option of {}",
                                             app_.get_config_ptr()->as<std::string>(), entry.name,
                                             command->get_name()));
        // 0-99,120 is one value.
        if (option->get_items_expected_max() == 1)
          entry.inputs = {fmt::format("{}", fmt::join(entry.inputs, ","))};
      }
    }
    return entries;
  }

 private:
  const CLI::App& app_;
};

}  // namespace

Program::Program()
    : app_("Separates mixed signals, x = A s, on one core or under mpirun.", "orthant") {
  app_.set_version_flag("--version", "orthant " ORTHANT_VERSION);
  app_.require_subcommand(1);
  app_.set_config("--config", "",
                  "Read options from lines such as `sources = 9`; the command line wins")
      ->type_name("FILE");
  app_.config_formatter(std::make_shared<SubcommandConfig>(app_));
  app_.allow_config_extras(CLI::config_extras_mode::error);
  app_.fallthrough();
  app_.get_formatter()->column_width(32);
  app_.footer(
      "Example:\n  mpirun -n 2 orthant fit scan.h5 -k 9 -o result.h5\n\n"
      "Exit status: 0 done; 1 failure; 2 bad options or input; 3 not converged, but written;\n75 "
      "stopped: run it again.");
  for (const Command& own : commands()) {
    CLI::App& command = *app_.add_subcommand(own.name, own.help);
    command.footer(fmt::format("Example:\n  orthant {} {}", own.name, own.example));
    for (const Option& option : option_table())
      if (!option.flags.empty() && std::ranges::count(option.commands, own.name) > 0)
        add_from_table(command, option);
    for (const std::string& name : own.own) add_own(command, name);
  }
}

void Program::add_from_table(CLI::App& command, const Option& option) {
  const std::string help = respell(option.help);
  const auto set = [this, &option](const std::string& text) { option.parse(arguments_.job, text); };
  const auto set_each = [set](const std::vector<std::string>& texts) {
    std::ranges::for_each(texts, set);
  };
  CLI::Option* added = nullptr;
  if (option.form == Option::Form::flag) {
    added = command.add_flag_function(
        option.flags, [set](std::int64_t count) { set(count > 0 ? "true" : "false"); }, help);
  } else if (option.form == Option::Form::value) {
    added = command.add_option_function<std::string>(option.flags, set, help);
  } else {
    added = command.add_option_function<std::vector<std::string>>(option.flags, set_each, help)
                ->allow_extra_args(false);
  }
  if (option.form == Option::Form::comma_list) added->delimiter(',');
  added->group(option.group)
      ->type_name(option.choices.empty() ? option.value_name
                                         : fmt::format("{{{}}}", fmt::join(option.choices, ",")));
}

void Program::add_own(CLI::App& command, const std::string& name) {
  const auto positional = [&](auto& target, const std::string& help) {
    command.add_option(name, target, help)->required()->type_name("");
  };
  const auto flag = [&](bool& target, const char* help) {
    command.add_flag(name, target, help)->group("Output");
  };
  if (name == "input") positional(inputs_, "FILE or FILE:/dataset: " + format_names());
  if (name == "result")
    positional(arguments_.result_file,
               "A file that `orthant fit` wrote; for score, also one of `apply`");
  if (name == "truth")
    positional(arguments_.truth_file, "A file with /truth/mixing or /truth/sources");
  if (name == "--dry-run")
    flag(arguments_.dry_run, "Print the memory and the layout that the fit needs, and stop");
  if (name == "--json") flag(arguments_.json, "Print the figures as JSON, on standard output");
  if (name == "--quiet") flag(arguments_.quiet, "No progress and no notes");
  if (name == "--sums")
    flag(arguments_.sums, "Read the first input through, and print its checksums");
}

std::function<ExitStatus(const Communicator&)> Program::parse(int argc, char** argv) {
  try {
    app_.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream answer;
    app_.exit(request, answer);
    return [text = answer.str()](const Communicator& comm) {
      if (comm.rank() == 0) print_out(text);
      return success;
    };
  } catch (const CLI::ParseError& error) {
    const auto given = app_.get_subcommands();
    throw InputError(fmt::format("{}; see `orthant {}--help`", error.what(),
                                 given.empty() ? "" : given.front()->get_name() + " "));
  }
  const CLI::App& given = *app_.get_subcommands().front();
  const Command& command = *std::ranges::find(commands(), given.get_name(), &Command::name);
  Job& job = arguments_.job;
  if (given.get_option_no_throw("--output") != nullptr && job.output.path.empty() &&
      !arguments_.dry_run)
    throw InputError(fmt::format("--output is required; see `orthant {} --help`", command.name));
  job.input.arrays.assign(inputs_.begin(), inputs_.end());
  job.output.protected_files = app_.get_config_ptr()->results();
  job.options.should_stop = is_signalled;
  if (!command.heeds_signals) release_signals();
  return [this, &command](const Communicator& comm) { return command.run(comm, arguments_); };
}

}  // namespace orthant::app
