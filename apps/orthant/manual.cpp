#include "manual.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <orthant/config.hpp>
#include <regex>

namespace orthant::app {
namespace {

std::vector<const CLI::App*> commands_of(const CLI::App& program) {
  return program.get_subcommands([](const CLI::App* /*command*/) { return true; });
}

std::vector<std::string> flags_of(const CLI::Option& option) {
  std::vector<std::string> flags;
  for (const std::string& name : option.get_snames()) flags.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) flags.push_back("--" + name);
  return flags;
}

std::string roff(const std::string& text) {
  return "\\&" + std::regex_replace(text, std::regex("-"), "\\-");
}

/// The values that an option takes, if it has a list, which is spelled {a,b}.
std::string choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  std::smatch match;
  return std::regex_search(type, match, std::regex(R"(\{(.*)\})")) ? match[1].str() : "";
}

std::string value_of(const CLI::Option& option) {
  const std::string choices = choices_of(option);
  return choices.empty() ? option.get_type_name()
                         : std::regex_replace(choices, std::regex(","), "|");
}

std::string man_options(const CLI::App& command) {
  std::string text;
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr()) continue;

    text += fmt::format(".TP\n\\fB{}\\fR {}\n{}\n",
                        roff(option->get_name(option->get_positional(), true)),
                        roff(value_of(*option)), roff(option->get_description()));
  }
  return text + fmt::format(".PP\n.nf\n{}\n.fi\n", roff(command.get_footer()));
}

std::string man_page(const CLI::App& program) {
  std::string text = fmt::format(
      ".TH ORTHANT 1 \"\" \"orthant {}\"\n.SH NAME\northant \\- blind source separation\n"
      ".SH SYNOPSIS\n[mpirun \\-n \\fIP\\fR] \\fBorthant\\fR \\fICOMMAND\\fR "
      "[\\fIOPTIONS\\fR]\n.SH DESCRIPTION\n{}\n{}",
      ORTHANT_VERSION, roff(program.get_description()), man_options(program));
  for (const CLI::App* command : commands_of(program))
    text += fmt::format(".SH \"orthant {}\"\n{}.\n{}", command->get_name(),
                        roff(command->get_description()), man_options(*command));
  return text;
}

std::string bash_completion(const CLI::App& program) {
  std::string cases;
  std::vector<std::string> commands;
  for (const CLI::App* command : commands_of(program)) {
    const std::string& name = commands.emplace_back(command->get_name());
    std::string flags = "--config";
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& flag : option->get_lnames()) {
        flags += " --" + flag;
        if (const std::string choices = choices_of(*option); !choices.empty())
          cases += fmt::format("    {}/--{}/*) words='{}' ;;\n", name, flag,
                               std::regex_replace(choices, std::regex(","), " "));
      }
    }
    cases += fmt::format("    {}/*/-*) words='{}' ;;\n", name, flags);
  }
  return fmt::format(R"(# shellcheck shell=bash
_orthant() {{
  local words=
  case ${{COMP_WORDS[1]}}/${{3##*/}}/$2 in
{}  esac
  ((COMP_CWORD > 1)) || words='{} --help --version'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _orthant orthant
)",
                     cases, fmt::join(commands, " "));
}

std::string reference_page(const CLI::App& program) {
  std::string text =
      "# Options\n\n`orthant --reference` writes this page from the table of options. "
      "[Commands](commands.md) says how\n"
      "they are given. Where a meaning begins with a method's name, only that method takes the "
      "option.\n";
  for (const CLI::App* command : commands_of(program)) {
    text += fmt::format("\n## {}\n\n{}.\n\n| Option | Meaning |\n|---|---|\n", command->get_name(),
                        command->get_description());
    for (const CLI::Option* option : command->get_options()) {
      if (option == command->get_help_ptr() || option->get_positional()) continue;
      const std::string value = std::regex_replace(value_of(*option), std::regex("\\|"), "\\|");
      text += fmt::format("| `{}{}{}` | {} |\n", fmt::join(flags_of(*option), ", "),
                          value.empty() ? "" : " ", value, option->get_description());
    }
  }
  return text;
}

}  // namespace

std::optional<std::string> document(std::string_view flag, const CLI::App& program) {
  if (flag == "--man") return man_page(program);
  if (flag == "--completion") return bash_completion(program);
  if (flag == "--reference") return reference_page(program);
  return std::nullopt;
}

}  // namespace orthant::app
