#include "optimize/monitor.hpp"

#include <algorithm>
#include <cmath>

namespace orthant::optimize {

void add_note(const Options& options, Summary& summary, const std::string& text) {
  summary.notes.push_back(text);
  if (options.on_note) options.on_note(text);
}

Monitor::Monitor(const Options& options, Summary& summary, samples::Samples samples, Trail trail,
                 Gauge gauge)
    : options_(options),
      summary_(summary),
      samples_(std::move(samples)),
      trail_(std::move(trail)),
      gauge_(std::move(gauge)),
      budget_(
          options.max_iterations.value_or(options.optimizer == Optimizer::lbfgs ? 5000 : 20'000)) {}

void Monitor::note(const std::string& text) const { add_note(options_, summary_, text); }

void Monitor::begin_stage(std::string name) {
  stage_ = std::move(name);
  ++stage_number_;
  first_distance_ = 0;
  progress_ = 0;
}

Outcome Monitor::run(const Search& search) {
  std::optional<Outcome> outcome;
  trail_.run({[&](Archive& archive) {
                search.state(archive);
                samples_.archive_work(archive);
                archive(outcome, summary_.history, summary_.notes, summary_.iterations,
                        first_distance_, progress_);
              },
              search.unmixing, [&] { return !(outcome = search.iterate()); }});
  return *outcome;
}

void Monitor::record(const Step& step) {
  first_distance_ = std::max(first_distance_, step.distance);
  // The distance falls about geometrically, so its logarithm measures the way gone.
  double gone =
      static_cast<double>(summary_.iterations - budget_start_) / static_cast<double>(budget_);
  if (step.distance <= step.tolerance) {
    gone = 1;
  } else if (step.tolerance > 0) {
    gone = std::max(gone, std::log(first_distance_ / step.distance) /
                              std::log(first_distance_ / step.tolerance));
  }
  progress_ = std::max(progress_, gone);

  const Iteration iteration{
      stage_,       step.objective,    step.distance,
      progress_,    samples_.passes(), summary_.seconds + stopwatch_.seconds(),
      stage_number_};
  std::map<std::string, double> figures{{"objective", iteration.objective},
                                        {"distance", iteration.distance},
                                        {"stage", static_cast<double>(stage_number_)},
                                        {"passes", iteration.passes},
                                        {"seconds", iteration.seconds}};
  if (gauge_) figures.merge(gauge_(step));
  for (const auto& [name, value] : figures) summary_.history[name].push_back(value);
  if (options_.on_iteration) options_.on_iteration(iteration);
}

bool Monitor::start_iteration() {
  if (summary_.iterations - budget_start_ == budget_) return false;
  ++summary_.iterations;
  return true;
}

}  // namespace orthant::optimize
