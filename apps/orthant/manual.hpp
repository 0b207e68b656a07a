#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>

namespace orthant::app {

/// The documents that are generated from the options, so that they cannot fall behind: for --man,
/// --completion and --reference, which is docs/options.md. None for any other flag.
std::optional<std::string> document(std::string_view flag, const CLI::App& program);

}  // namespace orthant::app
