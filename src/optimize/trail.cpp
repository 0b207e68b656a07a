#include "optimize/trail.hpp"

#include <string_view>

#include "base/timer.hpp"

namespace orthant::optimize {

std::uint64_t digest(const Matrix& values, std::uint64_t earlier) {
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()),
                               values.size() * sizeof(double));
  return earlier * 0x9e3779b97f4a7c15 + std::hash<std::string_view>()(bytes);
}

void Trail::run(const Loop& loop) {
  if (marks_ == nullptr) {
    while (loop.iterate()) {
    }
    return;
  }
  const Index number = loops_++;
  const std::uint64_t start = digest(loop.point());
  const auto found = marks_->find(number);
  const bool is_resumed = found != marks_->end() && found->second.start == start;
  if (is_resumed) {
    Archive::unpack(found->second.state, loop.state);
    if (found->second.is_final) return;
  }

  const Stopwatch whole;
  Stopwatch since_mark;
  double wait = spacing_;
  Index iterations = is_resumed ? found->second.iterations : 0;
  for (bool goes_on = true; goes_on;) {
    goes_on = loop.iterate();
    ++iterations;
    if (goes_on && since_mark.seconds() < wait) continue;
    since_mark.lap();

    Mark& mark = (*marks_)[number] = {start, iterations, !goes_on, Archive::pack(loop.state)};
    // A loop that is quicker to repeat than its state is to store would only swell a checkpoint.
    constexpr double bytes_per_second = 2e6;
    if (!goes_on && !is_resumed && spacing_ > 0 &&
        static_cast<double>(mark.state.size()) > bytes_per_second * whole.seconds()) {
      marks_->erase(number);
      return;
    }
    const Matrix point = loop.point();
    // Marking takes at most a hundredth of the time.
    if (spacing_ > 0) wait = std::max(spacing_, 100 * since_mark.seconds());
    on_mark_(point, number, iterations);
  }
}

}  // namespace orthant::optimize
