#include "printing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace orthant::app {
namespace {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8, as a path may hold, are replaced.
void print_json(const Json& json) {
  print_out(json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

std::string ending(const Summary& summary) {
  if (summary.passes == 0) return "nothing was left to search for";
  const std::string work =
      fmt::format("{} iterations ({:.1f} passes)", summary.iterations, summary.passes);
  return summary.termination == Termination::converged
             ? "converged in " + work
             : "NOT converged after " + work + "; the best estimate is written";
}

std::string counted(Index count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void print_lack_of_fit(double share) { fmt::print(stderr, "lack of fit: {:.3g}%\n", 100 * share); }

void print_words(const Result& result, const std::string& path) {
  const auto& [model, summary] = result;
  const Timing& timing = summary.timing;
  if (summary.figures.contains("bic"))
    fmt::print(stderr, "log-likelihood {:.6f} per sample, BIC {:.1f}, mean noise variance {:.4g}\n",
               summary.figures.at("log_likelihood"), summary.figures.at("bic"),
               summary.figures.at("noise_variance"));
  if (summary.figures.contains("lack_of_fit")) print_lack_of_fit(summary.figures.at("lack_of_fit"));
  if (!summary.stability.empty())
    fmt::print(stderr, "stability: {:.2f}\n", fmt::join(summary.stability, " "));
  if (!summary.ambiguity.empty())
    fmt::print(stderr, "ambiguity in degrees: {:.1f}\n", fmt::join(summary.ambiguity, " "));
  std::vector<std::string> times;
  std::vector<std::string> imbalances;
  for (const Timing::Part& time : timing.parts) {
    times.push_back(fmt::format("{} {:.2f} s", time.activity, time.seconds));
    if (time.imbalance)
      imbalances.push_back(fmt::format("{} {:.0f}%", time.activity, 100 * *time.imbalance));
  }
  fmt::print(stderr, "time: {}\n", fmt::join(times, ", "));
  if (timing.ranks > 1)
    fmt::print(stderr, "imbalance (slowest rank over the mean): {}\n", fmt::join(imbalances, ", "));
  fmt::print(
      stderr, "{}: {} from {} x {} samples, in {:.2f} s on {} x {}\n", path,
      counted(model.mixing.columns, "source"),
      counted(std::count(model.channels_used.begin(), model.channels_used.end(), 1), "channel"),
      summary.samples, timing.seconds, counted(timing.ranks, "rank"),
      counted(timing.threads, "thread"));
}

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

/// As SLURM and --memory spell it, rounded up.
std::string size_text(double bytes) {
  const double mebibytes = std::ceil(bytes / (1 << 20));
  return mebibytes < 10'000 ? fmt::format("{:.0f}M", mebibytes)
                            : fmt::format("{:.0f}G", std::ceil(mebibytes / 1024));
}

Json plan_json(const Plan& plan) {
  Json json{{"input", plan.input},
            {"samples", plan.samples},
            {"channels", plan.channels},
            {"blocks", plan.blocks},
            {"block_samples", plan.block_samples},
            {"threads", plan.threads},
            {"memory_bytes", plan.memory_bytes},
            {"output_bytes", plan.output_bytes}};
  for (const Plan::Layout& layout : plan.layouts)
    json["layouts"].push_back({{"ranks", layout.ranks},
                               {"samples", layout.samples},
                               {"memory_to_hold", layout.memory_to_hold},
                               {"memory_to_stream", layout.memory_to_stream},
                               {"scratch_to_stream", layout.scratch_to_stream},
                               {"holds", layout.holds},
                               {"runs", layout.runs}});
  return json;
}

}  // namespace

void print_out(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stdout); }

void print_summary(const Result& result, const Arguments& arguments) {
  const std::string& path = arguments.job.output.path;
  if (!arguments.quiet || result.summary.termination != Termination::converged)
    fmt::print(stderr, "{}\n", ending(result.summary));
  if (!arguments.quiet) print_words(result, path);
  for (const std::string& doubt : result.summary.doubts)
    fmt::print(stderr, "doubt: {}\n", respell(doubt));
  if (!arguments.quiet && result.summary.doubts.empty())
    fmt::print(stderr, "nothing speaks against this result\n");
  if (!arguments.json) return;
  Json json{{"output", path}};
  json.update(Json::parse(describe(result)));
  print_json(json);
}

void print_plan(const Plan& plan, bool as_json) {
  if (as_json) return print_json(plan_json(plan));
  print_out(fmt::format("{}: {} x {} samples, in {} of {}\nThe sources take up to {}.\n\n",
                        plan.input, counted(plan.channels, "channel"), plan.samples,
                        counted(plan.blocks, "block"), plan.block_samples,
                        size_text(plan.output_bytes)));
  constexpr std::string_view row = "{:>6} {:>14} {:>16} {:>18} {:>12}\n";
  print_out(fmt::format("Each rank, with {}, needs:\n", counted(plan.threads, "thread")));
  print_out(
      fmt::format(row, "ranks", "samples", "memory to hold", "memory to stream", "and scratch"));
  for (const Plan::Layout& layout : plan.layouts)
    print_out(fmt::format(row, layout.ranks, layout.samples, size_text(layout.memory_to_hold),
                          size_text(layout.memory_to_stream), size_text(layout.scratch_to_stream)));
  const Plan::Layout& here = plan.layouts.front();
  print_out(fmt::format("\nOn {} with {} each, as here, the fit would {}.\n",
                        counted(here.ranks, "rank"), size_text(plan.memory_bytes),
                        !here.runs   ? "be refused, for lack of memory or of scratch space"
                        : here.holds ? "hold its samples in memory"
                                     : "stream its samples through scratch"));
}

void print_account(const Account& account, const Output& output, const std::string& written) {
  for (const std::string& note : account.notes) fmt::print(stderr, "note: {}\n", respell(note));
  if (account.lack_of_fit) print_lack_of_fit(*account.lack_of_fit);
  if (account.log_likelihood)
    print_out(fmt::format("log-likelihood per sample: {:.8f}\n", *account.log_likelihood));
  fmt::print(stderr, "{}: {}\n", output.path, written);
}

void print_score(Score score, bool as_json) {
  if (!score.correlations.empty())
    score.errors.emplace_back("mean_correlation", mean_size(score.correlations));
  if (!score.angles.empty()) score.errors.emplace_back("mean_angle", mean_size(score.angles));
  if (as_json) {
    Json json;
    for (const auto& [name, value] : score.errors) json[name] = value;
    json["matches"] = score.matches;
    json["correlations"] = score.correlations;
    json["angles"] = score.angles;
    return print_json(json);
  }
  for (const auto& [name, value] : score.errors)
    print_out(fmt::format("{:<17} {:.6g}\n", name, value));
  print_out(fmt::format("\ntrue source  estimate  correlation  angle (degrees)\n"));
  for (std::size_t j = 0; j < score.matches.size(); ++j) {
    const bool found = score.matches[j] >= 0;
    const auto cell = [&](const std::vector<double>& values) {
      return found && !values.empty() ? fmt::format("{:.6f}", values[j]) : "-";
    };
    print_out(fmt::format("{:>11}  {:>8}  {:>11}  {:>15}\n", j,
                          found ? std::to_string(score.matches[j]) : "none",
                          cell(score.correlations), cell(score.angles)));
  }
}

void print_description(const std::string& json, bool as_json) {
  if (as_json) return print_out(json + "\n");
  Json all = Json::parse(json);
  const Json datasets = all["datasets"];
  all.erase("datasets");
  for (const auto& [name, value] : all.items())
    for (const Json& line : value)
      print_out(fmt::format("{:<16} {}\n", name,
                            line.is_string() ? line.get<std::string>() : line.dump()));
  print_out("\n");
  for (const Json& entry : datasets) {
    const auto shape = entry["shape"].get<Shape>();
    print_out(fmt::format("{:<32} {:<8} {}\n", entry["path"].get<std::string>(),
                          entry["type"].get<std::string>(),
                          shape.empty() ? "scalar" : fmt::to_string(fmt::join(shape, " x "))));
  }
}

}  // namespace orthant::app
