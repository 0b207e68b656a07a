#pragma once

#include <functional>
#include <optional>
#include <orthant/options.hpp>
#include <orthant/result.hpp>
#include <string>

#include "optimize/trail.hpp"

namespace orthant::optimize {

/// How a search ended.
struct Outcome {
  Termination termination = Termination::converged;
  double objective = 0;
};

/// What a method reports to, on the root: it keeps the iteration budget, the history, the notes and
/// the searches' saved states.
class Monitor {
 public:
  struct Step {
    double objective = 0;
    double distance = 0;
    double tolerance = 0;
    /// Of the stored samples, at this step.
    std::function<Matrix()> unmixing;
  };

  struct Listener {
    std::function<void(const Iteration&, const Step&)> on_step;
    std::function<void(const std::string&)> on_note;
    /// Lists what those two and the passes change.
    std::function<void(parallel::Archive&)> state;
  };

  struct Search {
    /// Lists all that the iterations change.
    std::function<void(parallel::Archive&)> state;
    /// Of the stored samples, at the current point.
    std::function<Matrix()> unmixing;
    /// Does one iteration, and gives the outcome if it was the last.
    std::function<std::optional<Outcome>()> iterate;
  };

  Monitor(Index max_iterations, Listener listener, Trail trail = {})
      : max_iterations_(max_iterations), listener_(std::move(listener)), trail_(std::move(trail)) {}

  void begin_stage(std::string name);
  /// Runs a search to its end, from where a checkpoint left it.
  Outcome run(const Search& search);
  /// Reports the stage's starting point, or the point after an iteration.
  void record(const Step& step);
  /// Takes one iteration from the budget that all stages share, if one is left.
  bool start_iteration();
  void note(const std::string& text) const { listener_.on_note(text); }
  Index iterations() const { return iterations_; }

 private:
  Index max_iterations_;
  Listener listener_;
  Trail trail_;
  Index iterations_ = 0;
  std::string stage_;
  Index stage_number_ = 0;
  double first_distance_ = 0;
  double progress_ = 0;
};

}  // namespace orthant::optimize
