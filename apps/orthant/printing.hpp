#pragma once

#include <string>

#include "commands.hpp"

/// What the subcommands print. Words go to standard error, and figures to standard output.
namespace orthant::app {

/// A failure shows in `ferror(stdout)`.
void print_out(const std::string& text);

void print_summary(const Result& result, const Arguments& arguments);
void print_plan(const Plan& plan, bool as_json);
void print_account(const Account& account, const Output& output, const std::string& written);
void print_score(Score score, bool as_json);
/// @param json As the library gives it.
void print_description(const std::string& json, bool as_json);

}  // namespace orthant::app
