#pragma once

#include <chrono>
#include <orthant/options.hpp>
#include <orthant/result.hpp>

#include "optimize/monitor.hpp"
#include "samples/samples.hpp"

namespace orthant::pipeline {

/// Writes a fit's summary on the root as things happen, and tells the caller's callbacks.
class Journal {
 public:
  explicit Journal(const Options& options) : options_(options) {}

  Summary& summary() { return summary_; }
  double seconds() const;
  void note(const std::string& text);
  void notes(const std::vector<std::string>& texts);
  /// A monitor that adds each step of a search to the history.
  /// @param projection Takes raw samples to the stored ones.
  optimize::Monitor monitor(const samples::Samples& samples, const Matrix& projection);

 private:
  const Options& options_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Summary summary_;
};

}  // namespace orthant::pipeline
