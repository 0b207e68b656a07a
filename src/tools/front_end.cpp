// What a front end needs besides the jobs themselves.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/names.hpp"
#include "base/options.hpp"
#include "io/container.hpp"
#include "linalg/blas_threads.hpp"
#include "methods/method.hpp"
#include "simulate/mixture.hpp"

namespace orthant {
namespace {

/// With what only the methods and the distributions know.
std::string whole_help(const Option& option) {
  const std::vector<Method> takers = methods::takers_of(option.name);
  std::string help = takers.empty()
                         ? option.help
                         : fmt::format("{}: {}", fmt::join(to_names(takers), ", "), option.help);
  for (const auto& [name, method] : names(Method{})) {
    const methods::Definition::Facts facts = methods::definition_of(method).facts();
    if (option.name == "method") help += fmt::format(" {}: {}.", name, facts.help);
    if (option.name == "optimizer")
      help += fmt::format(" {}: {}.", name, fmt::join(to_names(facts.optimizers), ", "));
    if (facts.option_help.contains(option.name)) help += " " + facts.option_help.at(option.name);
  }
  if (option.name == "recipe.distributions")
    help += fmt::format(" Names: {}", fmt::join(simulate::distribution_names(), ", "));
  return help;
}

}  // namespace

const std::vector<Option>& option_table() {
  static const std::vector<Option> table = [] {
    std::vector<Option> all(option_rows().begin(), option_rows().end());
    for (Option& option : all) option.help = whole_help(option);
    return all;
  }();
  return table;
}

void dedicate_process() {
  linalg::end_blas_threads();
  io::start_hdf5();
}

}  // namespace orthant
