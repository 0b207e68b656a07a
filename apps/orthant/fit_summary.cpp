#include "fit_summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/json.hpp"
#include "kernels/kernel.hpp"
#include "names.hpp"

namespace orthant::app {
namespace {

std::string verdict(const Summary& summary) {
  const std::string work =
      fmt::format("{} iterations ({:.1f} passes)", summary.iterations, summary.passes);
  switch (summary.termination) {
    case Termination::converged:
      return "converged in " + work;
    case Termination::iteration_limit:
      return "NOT converged: the iteration limit came after " + work +
             "; the best estimate is written. Raise --max-iterations";
    case Termination::stalled:
      return "NOT converged: rounding stalled the search short of the tolerance after " + work +
             "; the best estimate is written. Raise --tolerance, or use --precision double";
  }
  return {};
}

std::string counted(Index count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

double total_seconds(const commands::FitOutcome& outcome) {
  double seconds = 0;
  for (const commands::TimeSpent& time : outcome.times) seconds += time.seconds;
  return seconds;
}

/// Communication and the root's own work are uneven by nature.
bool is_shared_work(const commands::TimeSpent& time) {
  return time.activity != "reduction" && time.activity != "root";
}

void print_words(const commands::FitJob& job, const commands::FitOutcome& outcome, int ranks) {
  const auto& [model, summary] = outcome.result;
  if (model.noisy)
    fmt::print(stderr, "log-likelihood {:.6f} per sample, BIC {:.1f}, mean noise variance {:.4g}\n",
               summary.figures.at("log_likelihood"), summary.figures.at("bic"),
               summary.figures.at("noise_variance"));
  if (!summary.stability.empty())
    fmt::print(stderr, "stability: {:.2f}\n", fmt::join(summary.stability, " "));
  std::vector<std::string> times;
  std::vector<std::string> imbalances;
  for (const commands::TimeSpent& time : outcome.times) {
    times.push_back(fmt::format("{} {:.2f} s", time.activity, time.seconds));
    if (is_shared_work(time))
      imbalances.push_back(fmt::format("{} {:.0f}%", time.activity, 100 * time.imbalance));
  }
  fmt::print(stderr, "time: {}\n", fmt::join(times, ", "));
  if (ranks > 1)
    fmt::print(stderr, "imbalance (slowest rank over the mean): {}\n", fmt::join(imbalances, ", "));
  fmt::print(
      stderr, "{}: {} from {} x {} samples, in {:.2f} s on {} x {}\n", job.output.path,
      counted(model.mixing.columns, "source"),
      counted(std::count(model.channels_used.begin(), model.channels_used.end(), 1), "channel"),
      summary.samples, total_seconds(outcome), counted(ranks, "rank"),
      counted(outcome.threads, "thread"));
}

void print_json(const commands::FitJob& job, const commands::FitOutcome& outcome, int ranks) {
  const auto& [model, summary] = outcome.result;
  io::Json json;
  json["output"] = job.output.path;
  json["method"] = to_name(job.options.method);
  json["optimizer"] = to_name(job.options.optimizer);
  json["sources"] = model.mixing.columns;
  json["channels"] = model.mixing.rows;
  json.update(io::to_json(summary));
  if (!summary.stability.empty()) json["stability"] = summary.stability;
  json["total_seconds"] = total_seconds(outcome);
  for (const commands::TimeSpent& time : outcome.times) {
    json["time"][time.activity] = time.seconds;
    if (is_shared_work(time)) json["imbalance"][time.activity] = time.imbalance;
  }
  json["collectives"] = outcome.collectives;
  json["ranks"] = ranks;
  json["threads"] = outcome.threads;
  json["instruction_set"] = kernels::instruction_set();
  fmt::print("{}\n", io::to_text(json, 2));
}

/// As SLURM and --memory spell it, rounded up.
std::string size_text(double bytes) {
  const double mebibytes = std::ceil(bytes / (1 << 20));
  return mebibytes < 10'000 ? fmt::format("{:.0f}M", mebibytes)
                            : fmt::format("{:.0f}G", std::ceil(mebibytes / 1024));
}

io::Json plan_json(const commands::Plan& plan) {
  io::Json json{{"input", plan.input},
                {"samples", plan.samples},
                {"channels", plan.channels},
                {"blocks", plan.blocks},
                {"block_samples", plan.block_samples},
                {"threads", plan.threads},
                {"memory_bytes", plan.memory_bytes},
                {"output_bytes", plan.output_bytes}};
  for (const commands::Plan::Layout& layout : plan.layouts)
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

void print_summary(const commands::FitJob& job, const commands::FitOutcome& outcome, int ranks,
                   Verbosity verbosity) {
  const Summary& summary = outcome.result.summary;
  if (!verbosity.quiet || summary.termination != Termination::converged)
    fmt::print(stderr, "{}\n", verdict(summary));
  if (!verbosity.quiet) print_words(job, outcome, ranks);
  if (verbosity.json) print_json(job, outcome, ranks);
}

void print_plan(const commands::Plan& plan, Verbosity verbosity) {
  if (verbosity.json) return fmt::print("{}\n", io::to_text(plan_json(plan), 2));
  fmt::print("{}: {} x {} samples, in {} of {}\nThe sources take up to {}.\n\n", plan.input,
             counted(plan.channels, "channel"), plan.samples, counted(plan.blocks, "block"),
             plan.block_samples, size_text(plan.output_bytes));
  constexpr std::string_view row = "{:>6} {:>14} {:>16} {:>18} {:>12}\n";
  fmt::print("Each rank, with {}, needs:\n", counted(plan.threads, "thread"));
  fmt::print(row, "ranks", "samples", "memory to hold", "memory to stream", "and scratch");
  for (const commands::Plan::Layout& layout : plan.layouts)
    fmt::print(row, layout.ranks, layout.samples, size_text(layout.memory_to_hold),
               size_text(layout.memory_to_stream), size_text(layout.scratch_to_stream));
  const commands::Plan::Layout& here = plan.layouts.front();
  fmt::print("\nOn {} with {} each, as here, the fit would {}.\n", counted(here.ranks, "rank"),
             size_text(plan.memory_bytes),
             !here.runs   ? "be refused, for lack of memory or of scratch space"
             : here.holds ? "hold its samples in memory"
                          : "stream its samples through scratch");
}

}  // namespace orthant::app
