#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>

#include "cli.hpp"

namespace orthant::app {

Action declare_simulate(CLI::App& command) {
  const auto job = std::make_shared<commands::SimulateJob>();
  simulate::Recipe& recipe = job->recipe;
  const auto range = [](auto least, auto most) { return CLI::Range(least, most).description(""); };
  command.option_defaults()->always_capture_default();
  command.add_option("-k,--sources", recipe.sources, "How many sources")->check(range(1, 4096));
  const CLI::Option* channels =
      command.add_option("--channels", recipe.channels, "By default as many as sources")
          ->check(range(1, 1'000'000))
          ->default_str("");
  command.add_option("--samples", recipe.samples, "How many samples")
      ->check(range(Index{1}, Index{1'000'000'000'000}));
  command
      .add_option("--distribution", recipe.distributions,
                  fmt::format("One, or a list that the sources take in turn: {}",
                              fmt::join(simulate::distribution_names(), ", ")))
      ->delimiter(',');
  command.add_option("--condition", recipe.condition, "Of the mixing matrix")
      ->check(range(1.0, 1e15));
  command.add_option("--noise", recipe.noise, "Standard deviation of the noise on each channel")
      ->check(range(0.0, 1e15));
  command.add_option("--baseline", recipe.baseline, "Added to every source")
      ->check(range(-1e15, 1e15));
  command.add_option("--seed", recipe.seed, "The same seed gives the same file on any ranks");
  command.option_defaults()->always_capture_default(false);
  add_precision(command, job->precision);
  add_threads(command, job->threads);
  add_output(command, job->output);
  command.footer(
      "Example:\n  orthant simulate -o mix.h5 --sources 4 --channels 6 --samples 100000");
  return [job, channels](const parallel::Communicator& comm) {
    if (channels->empty()) job->recipe.channels = job->recipe.sources;
    commands::simulate(comm, *job);
    return success;
  };
}

}  // namespace orthant::app
