#pragma once

#include <functional>
#include <orthant/options.hpp>
#include <orthant/result.hpp>
#include <string>

#include "linalg/matrix.hpp"

namespace orthant::optimize {

/// What a method reports to, on the root: it keeps the iteration budget, the history and the notes.
class Monitor {
 public:
  struct Step {
    double objective = 0;
    double distance = 0;
    double tolerance = 0;
    /// Of the stored samples, at this step.
    std::function<Matrix()> unmixing;
  };
  using Observer = std::function<void(const Iteration&, const Step&)>;

  Monitor(Index max_iterations, Observer observer, std::function<void(const std::string&)> note)
      : max_iterations_(max_iterations), observer_(std::move(observer)), note_(std::move(note)) {}

  void begin_stage(std::string name);
  /// Reports the stage's starting point, or the point after an iteration.
  void record(const Step& step);
  /// Takes one iteration from the budget that all stages share, if one is left.
  bool start_iteration();
  void note(const std::string& text) const { note_(text); }
  Index iterations() const { return iterations_; }

 private:
  Index max_iterations_;
  Observer observer_;
  std::function<void(const std::string&)> note_;
  Index iterations_ = 0;
  std::string stage_;
  double first_distance_ = 0;
  double progress_ = 0;
};

/// How a search ended.
struct Outcome {
  Termination termination = Termination::converged;
  double objective = 0;
};

}  // namespace orthant::optimize
