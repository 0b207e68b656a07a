#include "optimize/monitor.hpp"

#include <algorithm>
#include <cmath>

namespace orthant::optimize {

void Monitor::begin_stage(std::string name) {
  stage_ = std::move(name);
  ++stage_number_;
  first_distance_ = 0;
  progress_ = 0;
}

Outcome Monitor::run(const Search& search) {
  std::optional<Outcome> outcome;
  trail_.run({[&](parallel::Archive& archive) {
                search.state(archive);
                listener_.state(archive);
                archive(outcome, iterations_, first_distance_, progress_);
              },
              search.unmixing, [&] { return !(outcome = search.iterate()); }});
  return *outcome;
}

void Monitor::record(const Step& step) {
  first_distance_ = std::max(first_distance_, step.distance);
  // The distance falls about geometrically, so its logarithm measures the way gone.
  double gone = static_cast<double>(iterations_) / static_cast<double>(max_iterations_);
  if (step.distance <= step.tolerance) {
    gone = 1;
  } else if (step.tolerance > 0) {
    gone = std::max(gone, std::log(first_distance_ / step.distance) /
                              std::log(first_distance_ / step.tolerance));
  }
  progress_ = std::max(progress_, gone);
  listener_.on_step({stage_, step.objective, step.distance, progress_, 0, 0, stage_number_}, step);
}

bool Monitor::start_iteration() {
  if (iterations_ == max_iterations_) return false;
  ++iterations_;
  return true;
}

}  // namespace orthant::optimize
