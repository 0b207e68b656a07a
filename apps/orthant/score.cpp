#include <fmt/format.h>

#include <cmath>
#include <memory>

#include "cli.hpp"
#include "io/json.hpp"

namespace orthant::app {
namespace {

struct ScoreArguments {
  std::string result_file;
  std::string truth_file;
  bool json = false;
};

/// Over the true sources that have a match.
double mean_size(const std::vector<double>& values) {
  double sum = 0;
  double count = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    sum += std::abs(value);
    ++count;
  }
  return sum / count;
}

void print_score(commands::Score score, bool as_json) {
  if (!score.correlations.empty())
    score.errors.emplace_back("mean_correlation", mean_size(score.correlations));
  if (!score.angles.empty()) score.errors.emplace_back("mean_angle", mean_size(score.angles));
  if (as_json) {
    io::Json json;
    for (const auto& [name, value] : score.errors) json[name] = value;
    json["matches"] = score.matches;
    json["correlations"] = score.correlations;
    json["angles"] = score.angles;
    fmt::print("{}\n", io::to_text(json, 2));
    return;
  }
  for (const auto& [name, value] : score.errors) fmt::print("{:<17} {:.6g}\n", name, value);
  fmt::print("\ntrue source  estimate  correlation  angle (degrees)\n");
  for (std::size_t j = 0; j < score.matches.size(); ++j) {
    const bool found = score.matches[j] >= 0;
    const auto cell = [&](const std::vector<double>& values) {
      return found && !values.empty() ? fmt::format("{:.6f}", values[j]) : "-";
    };
    fmt::print("{:>11}  {:>8}  {:>11}  {:>15}\n", j,
               found ? std::to_string(score.matches[j]) : "none", cell(score.correlations),
               cell(score.angles));
  }
}

}  // namespace

Action declare_score(CLI::App& command) {
  const auto arguments = std::make_shared<ScoreArguments>();
  command.add_option("result", arguments->result_file, "What `fit` or `apply` wrote")
      ->required()
      ->type_name("");
  command.add_option("truth", arguments->truth_file, "A file with /truth/mixing or /truth/sources")
      ->required()
      ->type_name("");
  command.add_flag("--json", arguments->json, "Print JSON");
  command.footer("Example:\n  orthant score result.h5 mix.h5");
  return [arguments](const parallel::Communicator& comm) {
    const commands::Score score =
        commands::score(comm, arguments->result_file, arguments->truth_file);
    if (comm.is_root()) print_score(score, arguments->json);
    return success;
  };
}

}  // namespace orthant::app
