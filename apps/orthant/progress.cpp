#include "progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

namespace orthant::app {

Progress::Progress() : is_terminal_(isatty(STDERR_FILENO) != 0) {}

void Progress::clear_bar() {
  if (has_bar_) std::fputs("\r\033[K", stderr);
  has_bar_ = false;
}

void Progress::note(const std::string& text) {
  clear_bar();
  fmt::print(stderr, "note: {}\n", text);
}

void Progress::show(const Iteration& iteration) {
  const bool is_new_stage = iteration.stage != stage_;
  if (is_new_stage) {
    stage_ = iteration.stage;
    stage_start_ = iteration.seconds;
  } else if (iteration.seconds - last_shown_ < (is_terminal_ ? 0.1 : 5)) {
    return;
  }
  last_shown_ = iteration.seconds;
  const double spent = iteration.seconds - stage_start_;
  const std::string left =
      iteration.progress > 0.02 && spent > 0
          ? fmt::format(", about {:.0f} s left", std::ceil(spent / iteration.progress - spent))
          : "";
  if (is_terminal_) {
    constexpr int width = 20;
    clear_bar();
    fmt::print(stderr, "[{:<{}}] {}{}",
               std::string(static_cast<std::size_t>(iteration.progress * width), '#'), width,
               stage_, left);
    has_bar_ = true;
  } else {
    fmt::print(stderr, "[{:7.2f} s] {}: {:.1f} passes, objective {:.6g}, distance {:.1e}{}\n",
               iteration.seconds, stage_, iteration.passes, iteration.objective, iteration.distance,
               left);
  }
}

}  // namespace orthant::app
