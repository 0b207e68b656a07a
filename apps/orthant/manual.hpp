#pragma once

#include <CLI/CLI.hpp>
#include <string>

/// Documents that are generated from the options, so that they cannot fall behind.
namespace orthant::app {

std::string man_page(const CLI::App& program);
std::string bash_completion(const CLI::App& program);

}  // namespace orthant::app
