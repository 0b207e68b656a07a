#include "methods/nonneg/trials.hpp"

#include "linalg/dense.hpp"
#include "methods/nonneg/rotation.hpp"

namespace orthant::nonneg {
namespace {

/// From here on trials cost more than the passes over all samples, so some are skipped.
constexpr Index many_sources = 25;
/// By how much `floor` must lower the score to be preferred: it is fitted to that very score.
constexpr double floor_margin = 0.03;

}  // namespace

bool Candidate::is_sharp() const {
  const auto* const edge_fit = std::get_if<EdgeFit>(&fit);
  return edge_fit != nullptr && edge_fit->is_sharp(std::lround(edges.profiles[0].count()));
}

Trials::Trials(samples::Population& pilot, const Space& space, const std::optional<Matrix>& start,
               const Options& options, optimize::Monitor& monitor)
    : pilot_(pilot),
      space_(space),
      monitor_(monitor),
      k_(space.uncentred.outputs()),
      random_(options.seed, Random::Purpose::start) {
  if (space.white.outputs() < k_) return;
  rotation_ =
      start ? *start
            : independent_start(pilot_, space_.white, linalg::random_orthogonal(k_, k_, random_));
}

std::optional<Candidate> Trials::independent(Refinement wanted) {
  const bool is_free = wanted == Refinement::automatic;
  Edges edges(pilot_, rotation_ * space_.white.matrix);
  const bool has_edges = edges.look_non_negative();
  // Neither edges nor means: further trials could only confirm it.
  if (is_free && k_ >= many_sources && !has_edges && !space_.is_off_the_origin())
    return std::nullopt;
  if (has_edges) pilot_ = pilot_.without(edges.outliers);
  std::optional<Candidate> floored;
  if (k_ >= many_sources && has_edges && wanted != Refinement::shape) {
    floored = floor(edges);
    if (floored->is_sharp()) return floored;
  } else if (Edges other(pilot_, papers_solution().matrix); other.score() < edges.score()) {
    edges = std::move(other);
  }

  Candidate shaped = shape(floored ? floored->edges : edges);
  const bool may_have_floor = shaped.edges.look_non_negative() && shaped.edges.least_blur() < 1;
  if (is_free ? !may_have_floor : wanted == Refinement::shape) return shaped;
  if (!floored) floored = floor(shaped.edges);
  // At the pilot's limit of resolution scores tie, and only the floor gains from more samples.
  const bool is_better =
      floored->is_sharp() || floored->edges.score() < shaped.edges.score() - floor_margin;
  return !is_free || is_better ? *floored : shaped;
}

AffineMap Trials::papers_solution() {
  if (!std::exchange(is_rotated_, true))
    rotation_ =
        rotate_roughly(pilot_.samples, space_.white, space_.white.bias, rotation_, monitor_).matrix;
  return space_.white.mixed(rotation_);
}

Candidate Trials::shape(const Edges& from) {
  ShapeFit fit(from.outputs.matrix);
  fit.refine(pilot_, std::nullopt, true, monitor_);
  Edges edges(pilot_, fit.unmixing());
  return {Refinement::shape, std::move(fit), std::move(edges)};
}

Candidate Trials::floor(const Edges& from) {
  EdgeFit fit = EdgeFit::floor(pilot_.moments, from.outputs, from.lower);
  fit.start(pilot_, monitor_);
  Edges edges(pilot_, fit.outputs().matrix);
  return {Refinement::floor, std::move(fit), std::move(edges)};
}

Candidate Trials::cone() {
  const AffineMap& basis = space_.uncentred;
  std::vector<Matrix> starts;
  Matrix turn = linalg::random_orthogonal(k_, k_, random_);
  if (space_.white.outputs() == k_) {
    // The outputs of the uncentred basis that are nearest to the paper's.
    const AffineMap paper = papers_solution();
    starts.emplace_back(space_.of_uncentred(paper));
    turn = linalg::polar_factor(starts[0]);
  } else {
    // Reflect the mean onto the diagonal of the positive orthant.
    const Vector normal =
        (turn * basis.bias.normalized() - Vector::Ones(k_).normalized()).normalized();
    turn -= 2 * normal * (normal.transpose() * turn);
  }
  starts.push_back(rotate_roughly(pilot_.samples, basis, Vector::Zero(k_), turn, monitor_).matrix);

  std::optional<EdgeFit> best;
  double best_size = 0;
  for (const Matrix& start : starts) {
    EdgeFit fit = EdgeFit::cone(pilot_.moments, basis.mixed(start),
                                space_.noise.largest_variance * space_.noise.pattern);
    fit.start(pilot_, monitor_);
    // At rest the rest of L is the same for both, so the determinant decides.
    const AffineMap& y = fit.outputs();
    const double size =
        -linalg::log_abs_determinant(space_.of_uncentred(y)) + y.mean(pilot_.moments).sum() / 2;
    if (best && size >= best_size) continue;
    best = std::move(fit);
    best_size = size;
  }
  Edges edges(pilot_, best->outputs().matrix);
  return {Refinement::cone, std::move(*best), std::move(edges)};
}

}  // namespace orthant::nonneg
