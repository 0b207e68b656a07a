#include "program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <orthant/error.hpp>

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
      for (CLI::ConfigItem& entry : entries) {
        if (!entry.parents.empty()) continue;  // in a section, such as [rebuild]
        entry.parents = {command->get_name()};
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
  const auto add = [&](const char* name, Action (*declare)(CLI::App&), const char* help) {
    CLI::App* command = app_.add_subcommand(name, help);
    actions_[command] = declare(*command);
  };
  add("fit", declare_fit, "Find the sources and the mixing in a data set");
  add("apply", declare_apply, "Compute the sources of other data with a fitted model");
  add("rebuild", declare_rebuild, "Write the data again from chosen sources");
  add("report", declare_report, "Write one HTML page that shows and judges a result");
  add("simulate", declare_simulate, "Write a synthetic mixture with its truth");
  add("score", declare_score, "Compare a result with the truth");
  add("info", declare_info, "Show what is in an input, a result or a checkpoint");
}

Action Program::parse(int argc, char** argv) {
  try {
    app_.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream answer;
    app_.exit(request, answer);
    return [text = answer.str()](const parallel::Communicator& comm) {
      if (comm.is_root()) fmt::print("{}", text);
      return success;
    };
  } catch (const CLI::ParseError& error) {
    const auto given = app_.get_subcommands();
    throw InputError(fmt::format("{}; see `orthant {}--help`", error.what(),
                                 given.empty() ? "" : given.front()->get_name() + " "));
  }
  const CLI::App* command = app_.get_subcommands().front();
  // The others are short, and never look at the flag.
  if (const std::string& name = command->get_name();
      name != "fit" && name != "apply" && name != "rebuild")
    release_signals();
  return actions_.at(command);
}

}  // namespace orthant::app
