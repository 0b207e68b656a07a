#include "optimize/lbfgs.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <optional>

#include "optimize/stall.hpp"

namespace orthant::optimize {
namespace {

/// The last few steps and their changes of gradient.
struct Curvature {
  struct Pair {
    Vector step;
    Vector change;

    friend void serialize(auto& archive, Pair& pair) { archive(pair.step, pair.change); }
  };
  std::deque<Pair> pairs;
  bool rescales = true;
};

/// The two-loop recursion, around the problem's preconditioner.
Vector search_direction(const Problem& problem, const Curvature& curvature, Vector gradient) {
  std::vector<double> weights;
  for (auto pair = curvature.pairs.rbegin(); pair != curvature.pairs.rend(); ++pair) {
    weights.push_back(pair->step.dot(gradient) / pair->step.dot(pair->change));
    gradient -= weights.back() * pair->change;
  }
  Vector direction = problem.precondition(gradient);
  if (curvature.rescales && !curvature.pairs.empty()) {
    const Curvature::Pair& last = curvature.pairs.back();
    const double scale =
        last.step.dot(last.change) / last.change.dot(problem.precondition(last.change));
    direction *= std::clamp(scale, 0.01, 10.0);
  }
  for (const Curvature::Pair& pair : curvature.pairs) {
    direction +=
        (weights.back() - pair.change.dot(direction) / pair.step.dot(pair.change)) * pair.step;
    weights.pop_back();
  }
  return -direction;
}

struct Move {
  Vector step;
  Evaluation there;
};

/// Backtracks to a sufficient decrease. Where rounding hides the change of value, the slopes
/// decide instead: on a parabola they give the same test (Hager and Zhang).
std::optional<Move> line_search(Problem& problem, const Evaluation& here, const Vector& direction) {
  constexpr double sufficient = 1e-4;
  constexpr int most_trials = 12;
  if (!(here.gradient.dot(direction) < 0)) return std::nullopt;
  double length = 1 / std::max(1.0, problem.boldness(direction));
  for (int trial = 0; trial < most_trials; ++trial) {
    Move move{length * direction, {}};
    problem.confine(move.step);
    const double slope = here.gradient.dot(move.step);
    if (!(slope < 0)) {
      length /= 4;
      continue;
    }
    move.there = problem.try_step(move.step);
    double change = move.there.value - here.value;
    if (std::abs(change) <= here.noise + move.there.noise)
      change = (slope + move.there.gradient.dot(move.step)) / 2;
    if (change <= sufficient * slope) return move;
    const double parabola_minimum = -slope / (2 * (change - slope));
    length *= std::isfinite(change) ? std::clamp(parabola_minimum, 0.05, 0.5) : 0.1;
  }
  return std::nullopt;
}

/// Notices when steps have shrunk to the samples' rounding, or when neither the value nor the
/// distance improves any more.
class StallDetector {
 public:
  explicit StallDetector(double resolution)
      : rounding_(RoundingStall::usual_reach * resolution, 9) {}

  friend void serialize(auto& archive, StallDetector& d) {
    archive(d.rounding_, d.value_, d.distance_, d.iterations_, d.idle_);
  }
  bool stalled(const Evaluation& here, double distance) {
    if (rounding_.after(distance)) return true;
    // A search that has needed many iterations is ill-conditioned, and rests for longer.
    const int patience = 20 + iterations_++ / 2;
    const bool progressed = here.value < value_ - here.noise || distance < distance_ / 2;
    if (progressed) {
      value_ = here.value;
      distance_ = distance;
    }
    idle_ = progressed ? 0 : idle_ + 1;
    return idle_ >= patience;
  }

 private:
  RoundingStall rounding_;
  double value_ = std::numeric_limits<double>::infinity();
  double distance_ = std::numeric_limits<double>::infinity();

  int iterations_ = 0;
  int idle_ = 0;
};

class Descent {
 public:
  Descent(Problem& problem, const Settings& settings, Monitor& monitor)
      : problem_(problem),
        settings_(settings),
        monitor_(monitor),
        curvature_{{}, !settings.plain_bfgs},
        detector_(settings.resolution) {}

  void state(Archive& archive) {
    problem_.state(archive);
    archive(curvature_.pairs, detector_, here_, iteration_);
  }

  std::optional<Outcome> iterate() {
    if (iteration_ == 0) {
      here_ = problem_.try_step({});
      problem_.accept();
    }
    if (std::optional<Evaluation> changed = problem_.adapt()) {
      here_ = std::move(*changed);
      curvature_.pairs.clear();
      detector_ = StallDetector(settings_.resolution);
    }
    const Vector direction = search_direction(problem_, curvature_, here_.gradient);
    const double distance = problem_.distance(direction, here_.gradient);
    monitor_.record(
        {here_.value, distance, settings_.tolerance, [&] { return problem_.unmixing(); }});
    if (distance <= settings_.tolerance) return end(Termination::converged);
    if (detector_.stalled(here_, distance)) return end(Termination::stalled);
    if (iteration_++ == settings_.max_iterations || !monitor_.start_iteration())
      return end(Termination::iteration_limit);

    std::optional<Move> move = line_search(problem_, here_, direction);
    if (!move && !curvature_.pairs.empty()) {
      curvature_.pairs.clear();
      move = line_search(problem_, here_, -problem_.precondition(here_.gradient));
    }
    if (!move) return end(Termination::stalled);
    take(std::move(*move));
    return std::nullopt;
  }

 private:
  void take(Move move) {
    problem_.accept();
    Vector change = move.there.gradient - here_.gradient;
    // A long memory halves the passes of ill-conditioned problems, and is free for small ones.
    const std::size_t memory = std::clamp<Index>(200'000 / change.size(), 10, 40);
    if (move.step.dot(change) > 1e-8 * move.step.norm() * change.norm())
      curvature_.pairs.push_back({std::move(move.step), std::move(change)});
    if (curvature_.pairs.size() > memory && !settings_.plain_bfgs) curvature_.pairs.pop_front();
    here_ = std::move(move.there);
  }

  /// Also drops what need not be saved any more.
  Outcome end(Termination termination) {
    curvature_.pairs.clear();
    return {termination, std::exchange(here_, {}).value};
  }

  Problem& problem_;
  const Settings& settings_;
  Monitor& monitor_;
  Curvature curvature_;
  StallDetector detector_;
  Evaluation here_;
  Index iteration_ = 0;
};

}  // namespace

Outcome minimize(Problem& problem, const Settings& settings, Monitor& monitor) {
  Descent descent(problem, settings, monitor);
  return monitor.run({[&](Archive& archive) { descent.state(archive); },
                      [&] { return problem.unmixing(); }, [&] { return descent.iterate(); }});
}

}  // namespace orthant::optimize
