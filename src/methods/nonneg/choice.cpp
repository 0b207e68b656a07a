#include "methods/nonneg/choice.hpp"

#include <fmt/format.h>

#include "linalg/dense.hpp"
#include "methods/nonneg/rotation.hpp"

namespace orthant::nonneg {
namespace {

/// By how much a model with more assumptions must lower the score to be preferred.
constexpr double floor_margin = 0.03;
constexpr double cone_margin = 0.2;
/// From here on trials cost more than the passes over all samples, so some are skipped.
constexpr Index many_sources = 25;

/// How far a cone's faces stand off from the bulk of the data, in widths of its edges. A true face
/// rests on the data; one that noise has pushed out touches only a few extremes, and if noise
/// surrounds the origin, every face cuts through it.
double stand_off(const Candidate& cone, const Moments& moments) {
  const AffineMap outputs = std::get<EdgeFit>(cone.fit).outputs().with_unit_variance(moments);
  const Vector means = outputs.mean(moments);
  double sum = 0;
  for (Index i = 0; i < means.size(); ++i) {
    const bool is_turned = outputs.matrix.row(i).dot(cone.edges.outputs.matrix.row(i)) < 0;
    const Profile profile = is_turned ? cone.edges.profiles[i].mirrored() : cone.edges.profiles[i];
    sum += (means(i) + profile.quantile(0.01)) /
           (profile.quantile(0.2) - profile.quantile(0.01) + 0.05);
  }
  return sum / static_cast<double>(means.size());
}

class Trials {
 public:
  Trials(samples::Population& pilot, const Space& space, const Options& options,
         optimize::Monitor& monitor)
      : pilot_(pilot),
        space_(space),
        wanted_(options.refinement.value_or(Refinement::automatic)),
        monitor_(monitor),
        k_(space.uncentred.outputs()),
        random_(options.seed, Random::Purpose::start) {}

  Choice run(const std::optional<Matrix>& start) {
    const char* const lost = "centring removes a dimension, as when the sources sum to one";
    if (space_.white.outputs() < k_) return {cone(), lost};
    rotation_ =
        start ? *start
              : independent_start(pilot_, space_.white, linalg::random_orthogonal(k_, k_, random_));
    if (wanted_ == Refinement::cone) return {cone(), {}};
    if (wanted_ == Refinement::automatic && space_.lost_a_dimension && means_are_far())
      return {cone(), lost};

    Edges edges(pilot_, rotation_ * space_.white.matrix);
    const bool has_edges = edges.look_non_negative();
    // Neither edges nor means: further trials could only confirm it.
    if (wanted_ == Refinement::automatic && k_ >= many_sources && !has_edges &&
        space_.white.bias.squaredNorm() < 0.01 * static_cast<double>(k_))
      return {std::nullopt, "the sources are signed"};
    if (has_edges) pilot_ = pilot_.without(edges.outliers);
    std::optional<Candidate> floored;
    if (k_ >= many_sources && has_edges && wanted_ != Refinement::shape) {
      floored = floor(edges);
      if (std::get<EdgeFit>(floored->fit).is_sharp(pilot_.samples.count()))
        return {floored, "every source has a sharp edge"};
    } else if (Edges other(pilot_, papers_solution().matrix); other.score() < edges.score()) {
      edges = std::move(other);
    }

    Candidate best = shape(floored ? floored->edges : edges);
    if (wanted_ == Refinement::automatic && !best.edges.look_non_negative())
      return {std::nullopt, "the sources are signed"};
    if (wanted_ == Refinement::floor) return {floored ? *floored : floor(best.edges), {}};
    std::string reason = "the sources' edges are blurred";
    if (wanted_ == Refinement::automatic) compare(best, floored, reason);
    return {best, reason};
  }

 private:
  void compare(Candidate& best, std::optional<Candidate>& floored, std::string& reason) {
    std::string scores = fmt::format("shape {:.2f}", best.edges.score());
    if (best.edges.least_blur() < 1) {
      if (!floored) floored = floor(best.edges);
      scores += fmt::format(", floor {:.2f}", floored->edges.score());
      // Below the pilot's resolution scores tie, and only the floor goes on to gain from more
      // samples.
      const double margin = std::get<EdgeFit>(floored->fit).is_sharp(pilot_.samples.count()) &&
                                    best.edges.score() < std::log(0.003)
                                ? -1
                                : floor_margin;
      if (floored->edges.score() < best.edges.score() - margin) {
        best = *floored;
        reason = "the sources have clear edges";
      }
    }
    Matrix correlation = best.edges.outputs.covariance(pilot_.moments);
    correlation.diagonal().setZero();
    if (k_ < many_sources || correlation.cwiseAbs().maxCoeff() > 0.1) {
      Candidate coned = cone();
      scores += fmt::format(", cone {:.2f}", coned.edges.score());
      // Without a measure of the noise the faces are stiff, and should then cut off next to
      // nothing.
      const double gap = stand_off(coned, pilot_.moments);
      const bool rests_on_data = gap < 0.2 && (gap > -0.3 || space_.noise.variance);
      if (!rests_on_data) scores += ", but its faces miss the data's edges";
      if (rests_on_data && coned.edges.score() < best.edges.score() - cone_margin) {
        best = std::move(coned);
        reason = "the edges are sharpest through the origin, as with correlated sources";
      }
    }
    reason += fmt::format(" (blur scores: {})", scores);
  }

  /// Signed data about zero has no cone.
  bool means_are_far() const { return space_.white.bias.norm() > 1; }

  AffineMap papers_solution() {
    if (!std::exchange(is_rotated_, true))
      rotation_ =
          rotate_roughly(pilot_.samples, space_.white, space_.white.bias, rotation_, monitor_)
              .matrix;
    return space_.white.mixed(rotation_);
  }

  Candidate shape(const Edges& from) {
    ShapeFit fit(from.outputs.matrix);
    fit.refine(pilot_, std::nullopt, true, monitor_);
    Edges edges(pilot_, fit.unmixing());
    return {Refinement::shape, std::move(fit), std::move(edges)};
  }

  Candidate floor(const Edges& from) {
    EdgeFit fit = EdgeFit::floor(pilot_.moments, from.outputs, from.lower);
    fit.start(pilot_, monitor_);
    Edges edges(pilot_, fit.outputs().matrix);
    return {Refinement::floor, std::move(fit), std::move(edges)};
  }

  /// The smaller cone of two: from the paper's solution, and from the rotation about the origin.
  Candidate cone() {
    const AffineMap& basis = space_.uncentred;
    std::vector<Matrix> starts;
    Matrix turn = linalg::random_orthogonal(k_, k_, random_);
    if (space_.white.outputs() == k_) {
      // The outputs of the uncentred basis that are nearest to the paper's.
      const AffineMap paper = papers_solution();
      starts.emplace_back(paper.matrix * basis.matrix.transpose() +
                          paper.bias * basis.bias.transpose());
      turn = linalg::polar_factor(starts[0]);
    } else {
      // Reflect the mean onto the diagonal of the positive orthant.
      const Vector normal =
          (turn * basis.bias.normalized() - Vector::Ones(k_).normalized()).normalized();
      turn -= 2 * normal * (normal.transpose() * turn);
    }
    starts.push_back(
        rotate_roughly(pilot_.samples, basis, Vector::Zero(k_), turn, monitor_).matrix);

    std::optional<EdgeFit> best;
    double best_size = 0;
    for (const Matrix& start : starts) {
      EdgeFit fit = EdgeFit::cone(pilot_.moments, basis.mixed(start),
                                  space_.noise.largest_variance * space_.noise.pattern);
      fit.start(pilot_, monitor_);
      // At rest the rest of L is the same for both, so the determinant decides.
      const AffineMap& y = fit.outputs();
      const double size = -linalg::log_abs_determinant(y.matrix * basis.matrix.transpose() +
                                                       y.bias * basis.bias.transpose()) +
                          y.mean(pilot_.moments).sum() / 2;
      if (best && size >= best_size) continue;
      best = std::move(fit);
      best_size = size;
    }
    Edges edges(pilot_, best->outputs().matrix);
    return {Refinement::cone, std::move(*best), std::move(edges)};
  }

  samples::Population& pilot_;
  const Space& space_;
  Refinement wanted_;
  optimize::Monitor& monitor_;
  Index k_;
  Random random_;
  Matrix rotation_;
  bool is_rotated_ = false;
};

}  // namespace

Choice choose_refinement(samples::Population& pilot, const Space& space,
                         const std::optional<Matrix>& start, const Options& options,
                         optimize::Monitor& monitor) {
  return Trials(pilot, space, options, monitor).run(start);
}

}  // namespace orthant::nonneg
