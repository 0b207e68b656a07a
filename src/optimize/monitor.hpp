#pragma once

#include <functional>
#include <optional>
#include <orthant/options.hpp>
#include <orthant/result.hpp>
#include <string>

#include "base/timer.hpp"
#include "optimize/trail.hpp"
#include "samples/samples.hpp"

namespace orthant::optimize {

/// How a search ended.
struct Outcome {
  Termination termination = Termination::converged;
  double objective = 0;

  friend void serialize(auto& archive, Outcome& o) { archive(o.termination, o.objective); }
};

/// What a method reports to, on the root. It keeps the iteration budget, writes the summary as
/// things happen, and tells the caller's callbacks.
class Monitor {
 public:
  struct Step {
    double objective = 0;
    double distance = 0;
    double tolerance = 0;
    /// Of the stored samples, at this step.
    std::function<Matrix()> unmixing;
  };
  /// Further figures of a step, for the history.
  using Gauge = std::function<std::map<std::string, double>(const Step&)>;

  struct Search {
    /// Lists all that the iterations change.
    Archive::List state;
    /// Of the stored samples, at the current point.
    std::function<Matrix()> unmixing;
    /// Does one iteration, and gives the outcome if it was the last.
    std::function<std::optional<Outcome>()> iterate;
  };

  /// Keeps references to the options and the summary, whose `seconds` it counts on from.
  /// @param samples Their passes are the measure of work.
  Monitor(const Options& options, Summary& summary, samples::Samples samples, Trail trail = {},
          Gauge gauge = {});

  void begin_stage(std::string name);
  /// Runs a search to its end, from where a checkpoint left it.
  Outcome run(const Search& search);
  /// Reports the stage's starting point, or the point after an iteration.
  void record(const Step& step);
  /// Takes one iteration from the budget that all stages share, if one is left.
  bool start_iteration();
  /// Gives a fit that starts over a whole budget.
  void renew_budget() { budget_start_ = summary_.iterations; }

  void note(const std::string& text) const;
  /// For the method's own figures, choices and selection.
  Summary& summary() const { return summary_; }

 private:
  const Options& options_;
  Summary& summary_;
  samples::Samples samples_;
  Trail trail_;
  Gauge gauge_;
  Stopwatch stopwatch_;
  Index budget_;
  Index budget_start_ = 0;
  std::string stage_;
  Index stage_number_ = 0;
  double first_distance_ = 0;
  double progress_ = 0;
};

/// Adds a note to a summary, and tells the caller.
void add_note(const Options& options, Summary& summary, const std::string& text);

}  // namespace orthant::optimize
