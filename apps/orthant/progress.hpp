#pragma once

#include <orthant/options.hpp>
#include <string>

namespace orthant::app {

/// Shows a search on standard error: a bar on a terminal, timed lines in a log.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear_bar(); }

  void show(const Iteration& iteration);
  void note(const std::string& text);

 private:
  void clear_bar();

  bool is_terminal_;
  bool has_bar_ = false;
  std::string stage_;
  double stage_start_ = 0;
  double last_shown_ = 0;
};

}  // namespace orthant::app
