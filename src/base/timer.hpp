#pragma once

#include <array>
#include <chrono>
#include <orthant/table.hpp>
#include <utility>

namespace orthant {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  /// The same, and starts again.
  double lap() {
    const Clock::time_point earlier = std::exchange(start_, Clock::now());
    return std::chrono::duration<double>(start_ - earlier).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// `reduction` is all communication, with the waiting in it; `root` is whatever the others are not.
enum class Activity { read, passes, reduction, root, write };
constexpr std::array activity_names{"read", "passes", "reduction", "root", "write"};

/// Books every moment of one rank to the activity of the innermost living scope.
class Timer {
 public:
  class [[nodiscard]] Scope {
   public:
    Scope(Timer& timer, Activity activity) : timer_(timer), outer_(timer.switch_to(activity)) {
      ++timer.scopes_[static_cast<int>(activity)];
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { timer_.switch_to(outer_); }

   private:
    Timer& timer_;
    Activity outer_;
  };

  double seconds(Activity activity) {
    switch_to(current_);
    return seconds_[static_cast<int>(activity)];
  }

  Index scopes(Activity activity) const { return scopes_[static_cast<int>(activity)]; }

 private:
  Activity switch_to(Activity activity) {
    seconds_[static_cast<int>(current_)] += stopwatch_.lap();
    return std::exchange(current_, activity);
  }

  std::array<double, activity_names.size()> seconds_{};
  std::array<Index, activity_names.size()> scopes_{};
  Activity current_ = Activity::root;
  Stopwatch stopwatch_;
};

}  // namespace orthant
