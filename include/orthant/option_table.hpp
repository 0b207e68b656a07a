#pragma once

#include <functional>
#include <orthant/separation.hpp>
#include <orthant/tools.hpp>
#include <string>
#include <string_view>
#include <vector>

/// The options by name, for front ends: a command line, a configuration file, another language.
namespace orthant {

/// All that options can set.
struct Job {
  Input input;
  Options options;
  Output output;
  Blend blend;
  Recipe recipe;
};

struct Option {
  /// A flag takes no value; a list takes one at a time, and a `comma_list` also several.
  enum class Form { value, flag, list, comma_list };

  /// Its field, as messages name it between backquotes.
  std::string name;
  /// On the command line, such as "-k,--sources". Empty if it is set through another option.
  std::string flags;
  /// How a message spells it for the command line.
  std::string spelling;
  /// What stands for its value in a manual, unless it has choices.
  std::string value_name;
  std::vector<std::string> choices;
  std::string help;
  std::string group;
  /// The subcommands that take it.
  std::vector<std::string> commands;
  Form form = Form::value;
  /// Sets it from text, or adds to a list. Throws `InputError`.
  std::function<void(Job&, const std::string&)> parse;
};

ORTHANT_API const std::vector<Option>& option_table();

/// Replaces each option's name in a message or a note. By default it is spelled for the command
/// line.
ORTHANT_API std::string respell(std::string_view text,
                                const std::function<std::string(const Option&)>& spell = {});

}  // namespace orthant
