#include "methods/nonneg/nonneg.hpp"

#include <fmt/format.h>

#include "base/names.hpp"
#include "linalg/dense.hpp"
#include "methods/ica/ica.hpp"
#include "methods/nonneg/judge.hpp"
#include "methods/nonneg/paper_rules.hpp"
#include "methods/nonneg/rotation.hpp"
#include "mixture/bounds.hpp"
#include "mixture/constants.hpp"
#include "prepare/fastica.hpp"

namespace orthant::nonneg {
namespace {

Solution solve_as_the_paper(const samples::Population& all, const AffineMap& white,
                            const std::optional<Matrix>& start, const Options& options,
                            optimize::Monitor& monitor) {
  const Index k = white.outputs();
  const double tolerance = options.tolerance.value_or(1e-6);
  Random random(options.seed, Random::Purpose::start);
  Rotation rotation{start ? *start
                          : independent_start(all.subset(prepare::start_samples(k)), white,
                                              linalg::random_orthogonal(k, k, random))};
  if (options.optimizer == Optimizer::lbfgs) {
    rotation = rotate(all, white, rotation.matrix, tolerance, monitor);
  } else {
    rotation.outcome = follow_rule({options.optimizer, options.step, tolerance}, all.samples,
                                   white.bias, rotation.matrix, monitor);
  }
  return {white.mixed(rotation.matrix).with_unit_variance(all.moments), rotation.outcome,
          Refinement::none, all.samples};
}

Solution solve_as_signed(const samples::Population& all, Index k,
                         const std::optional<Matrix>& start, const Options& options,
                         optimize::Monitor& monitor) {
  const ica::Solution found = ica::solve(all, k, start, options, monitor);
  return {AffineMap{found.unmixing, {}}.standardized(all.moments), found.outcome, std::nullopt,
          all.samples};
}

/// Carries a candidate from the pilot to all samples.
optimize::Outcome complete(Candidate& candidate, const samples::Population& all,
                           Index pilot_samples, const Options& options,
                           optimize::Monitor& monitor) {
  auto* const shape = std::get_if<ShapeFit>(&candidate.fit);
  // Rungs end at a sixteenth of the samples, where a working set can be cut close.
  Index smallest = all.samples.count();
  for (Index stride = 16; all.samples.count() / stride >= 2 * pilot_samples; stride *= 8)
    smallest = all.samples.count() / stride;
  all.climb(smallest, [&](const samples::Population& rung) {
    if (shape != nullptr) {
      shape->refine(rung, std::nullopt, true, monitor);
    } else {
      std::get<EdgeFit>(candidate.fit).advance(rung, monitor);
    }
  });
  if (shape == nullptr)
    return std::get<EdgeFit>(candidate.fit).finish(all, options.tolerance, monitor);
  return shape->refine(all, options.tolerance, false, monitor);
}

/// The same for the best of a family of mixtures.
Solution complete(const mixture::Family& family, const samples::Population& all, const Space& space,
                  const Options& options, optimize::Monitor& monitor) {
  mixture::FaceSearch search = family.best().search;
  const AffineMap coordinates = space.viewed.mixed(family.rotation());
  const double tolerance = options.tolerance.value_or(mixture::default_tolerance);
  all.climb(8 * mixture::trial_points, [&](const samples::Population& rung) {
    search.settle(rung.samples, coordinates, tolerance, monitor);
  });
  const optimize::Outcome outcome = search.settle(all.samples, coordinates, tolerance, monitor);
  return {coordinates.mixed(mixture::unmixing_of(search.columns())).with_unit_variance(all.moments),
          outcome, Refinement::mixture, all.samples, family.mixing(search)};
}

/// Sensor noise with no spare channel to measure it biases every noise-free method.
void suggest_noisy_method(const Space& space, const Edges& edges,
                          const optimize::Monitor& monitor) {
  if (!space.noise.variance && edges.score() > std::log(0.1))
    monitor.note(
        "if it is sensor noise that blurs these sources, `method` noisy will be more accurate");
}

Solution refine(Candidate& candidate, const samples::Population& all, samples::Population pilot,
                const Space& space, const Options& options, optimize::Monitor& monitor) {
  const samples::Samples inliers = all.samples.without(candidate.edges.outliers);
  const samples::Population fitted =
      pilot.samples.is_all() ? samples::Population{inliers, inliers.moments()} : all.on(inliers);
  if (pilot.samples.is_all() && inliers.count() < pilot.samples.count()) pilot = fitted;
  const optimize::Outcome outcome =
      complete(candidate, fitted, pilot.samples.count(), options, monitor);
  suggest_noisy_method(space, candidate.edges, monitor);
  if (candidate.kind == Refinement::cone)
    return Solution{std::get<EdgeFit>(candidate.fit).outputs().with_unit_variance(fitted.moments),
                    outcome, candidate.kind, inliers};

  const auto* const shape = std::get_if<ShapeFit>(&candidate.fit);
  const Matrix unmixing =
      std::visit([](const auto& fit) { return Matrix(fit.unmixing()); }, candidate.fit);
  const std::optional<Matrix> unbiased = remove_noise_bias(
      fitted, unmixing,
      shape != nullptr ? shape->stiffness()
                       : std::get<EdgeFit>(candidate.fit).stiffness(fitted.moments),
      space.noise);
  if (unbiased && !space.noise.variance)
    monitor.note("the sources' correlations show sensor noise, whose bias is removed");
  const Edges edges(pilot, unbiased.value_or(unmixing));
  const Vector zero = -space.white.matrix.transpose() * space.white.bias;
  return Solution{
      ground(edges, pilot.moments, zero, space.to_channels).with_unit_variance(fitted.moments),
      outcome, candidate.kind, inliers};
}

}  // namespace

std::optional<Solution> solve(const samples::Population& all, const Space& space,
                              const std::optional<Matrix>& start, const Options& options,
                              optimize::Monitor& monitor) {
  if (!is_refined(options)) return solve_as_the_paper(all, space.white, start, options, monitor);
  const Index k = space.uncentred.outputs();
  samples::Population pilot = all.pilot(std::max<Index>(prepare::start_samples(k), 32768));
  Choice choice = judge(all, pilot, space, start, options, monitor);
  // A pilot that is no copy has taken its outliers out of all the samples.
  const samples::Population& screened = pilot.samples.is_all() ? pilot : all;
  if (std::holds_alternative<Signed>(choice.chosen)) {
    if (!space.suits_signed_sources) return std::nullopt;
    monitor.note("the sources are signed, not non-negative: this is the ordinary ICA solution");
    return solve_as_signed(all, k, start, options, monitor);
  }

  auto* const candidate = std::get_if<Candidate>(&choice.chosen);
  if (options.refinement.value_or(Refinement::automatic) == Refinement::automatic)
    monitor.note(fmt::format("refinement {}: {}",
                             to_name(candidate != nullptr ? candidate->kind : Refinement::mixture),
                             choice.reason));
  Solution solution =
      candidate != nullptr
          ? refine(*candidate, screened, pilot, space, options, monitor)
          : complete(*std::get<Mixture>(choice.chosen), screened, space, options, monitor);
  solution.rivals = std::move(choice.rivals);
  return solution;
}

}  // namespace orthant::nonneg
