#pragma once

#include <orthant/options.hpp>
#include <orthant/result.hpp>

#include "optimize/monitor.hpp"
#include "parallel/timer.hpp"
#include "samples/samples.hpp"

namespace orthant::pipeline {

/// Writes a fit's summary on the root as things happen, and tells the caller's callbacks.
class Journal {
 public:
  /// @param earlier_seconds Spent before a checkpoint.
  explicit Journal(const Options& options, double earlier_seconds = 0)
      : options_(options), earlier_seconds_(earlier_seconds) {}

  Summary& summary() { return summary_; }
  double seconds() const { return earlier_seconds_ + stopwatch_.seconds(); }
  void note(const std::string& text);
  void notes(const std::vector<std::string>& texts);
  /// A monitor that adds each step of a search to the history.
  /// @param projection Takes raw samples to the stored ones.
  optimize::Monitor monitor(const samples::Samples& samples, const Matrix& projection,
                            optimize::Trail trail);

 private:
  const Options& options_;
  double earlier_seconds_;
  parallel::Stopwatch stopwatch_;
  Summary summary_;
};

}  // namespace orthant::pipeline
