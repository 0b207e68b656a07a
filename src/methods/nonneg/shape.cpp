#include "methods/nonneg/shape.hpp"

#include <array>

#include "linalg/dense.hpp"
#include "methods/nonneg/edge.hpp"
#include "optimize/lbfgs.hpp"
#include "optimize/stall.hpp"

namespace orthant::nonneg {
namespace {

constexpr std::array knot_shares{0.005, 0.02, 0.07, 0.2, 0.5, 0.8, 0.95, 0.99};
constexpr Index knot_count = knot_shares.size();

/// Bin boundaries near the wanted quantiles, with at least 50 samples beyond and between them.
std::vector<double> choose_knots(const Profile& profile) {
  const double least = 50 / profile.count();
  std::vector<double> knots;
  double below = 0;
  double at_last_knot = 0;
  std::size_t next = 0;
  for (const Profile::Bin& bin : profile.bins()) {
    below += bin.share;
    if (next == knot_shares.size() || below > 1 - least) break;
    if (below < knot_shares[next] || below - at_last_knot < least) continue;
    knots.push_back(bin.high);
    at_last_knot = below;
    while (next < knot_shares.size() && knot_shares[next] <= below) ++next;
  }
  return knots;
}

/// One deviation either side of the mean, where there are samples beyond.
std::vector<double> rare_knots(const Profile& profile) {
  std::vector<double> knots;
  if (profile.share_below(-1) > 0) knots.push_back(-1);
  if (profile.mirrored().share_below(-1) > 0) knots.push_back(1);
  return knots;
}

/// Score matching: with phi = (y, hinges), the best coefficients are Cov(phi)^-1 <phi'>.
/// Returns them, and the information.
std::pair<Vector, double> match_score(const Profile& profile, const std::vector<double>& knots) {
  const Index n = std::ssize(knots) + 1;
  // Moments of y above each knot; the line counts as a hinge at the lowest value.
  Vector at(n);
  at << profile.bins().front().low, to_vector(knots);
  Matrix above = Matrix::Zero(n, 3);
  Index segment = 0;
  for (const auto& [low, high, share] : profile.bins()) {
    while (segment + 1 < n && low >= at(segment + 1)) ++segment;
    above(segment, 0) += share;
    above(segment, 1) += share * (low + high) / 2;
    above(segment, 2) += share * (low * low + low * high + high * high) / 3;
  }
  for (Index m = n - 2; m >= 0; --m) above.row(m) += above.row(m + 1);
  const Vector mean = above.col(1) - at.cwiseProduct(above.col(0));
  Matrix covariance(n, n);
  for (Index a = 0; a < n; ++a)
    for (Index b = 0; b <= a; ++b)
      covariance(a, b) = covariance(b, a) = above(a, 2) - (at(a) + at(b)) * above(a, 1) +
                                            at(a) * at(b) * above(a, 0) - mean(a) * mean(b);
  covariance.diagonal().array() += 1e-11;
  const Vector coefficients = linalg::solve(covariance, above.col(0));
  return {coefficients, coefficients.dot(above.col(0))};
}

}  // namespace

void ShapeFit::learn_scores(const samples::Samples& samples, const AffineMap& outputs) {
  const Index k = outputs.outputs();
  knots_.setZero(k, knot_count);
  slopes_.setZero(k, knot_count);
  linear_.resize(k);
  information_.resize(k);
  is_rare_.resize(k);
  const std::vector<Profile> all = samples::profiles(samples, outputs, samples::even_bins);
  for (Index i = 0; i < k; ++i) {
    // A rare source's quantiles all lie where it rests. Hinges there would leave the score blind to
    // what leaks in from another such source.
    is_rare_[i] = RareEnds(all[i]).dominate ? 1 : 0;
    const std::vector<double> knots = is_rare_[i] != 0 ? rare_knots(all[i]) : choose_knots(all[i]);
    const auto [coefficients, information] = match_score(all[i], knots);
    knots_.row(i).head(std::ssize(knots)) = to_vector(knots);
    slopes_.row(i).head(std::ssize(knots)) = coefficients.tail(std::ssize(knots));
    linear_(i) = coefficients(0);
    information_(i) = std::max(information, 1.02);
  }
}

Matrix ShapeFit::newton_step(const samples::Population& population,
                             const AffineMap& outputs) const {
  const Index k = outputs.outputs();
  Matrix g =
      population.samples.average(kernels::HingeSums{outputs, to_table(knots_), to_table(slopes_)})
          .matrix(k, k);
  const Matrix correlation = outputs.covariance(population.moments);
  g += linear_.asDiagonal() * correlation;
  // A rare source is too large for a common one's score to measure its leak, but their correlation
  // does. So in such a pair the common one counts as Gaussian.
  Matrix information = information_.replicate(1, k);
  for (const Index j : indices_of(is_rare_)) {
    for (Index i = 0; i < k; ++i) {
      if (is_rare_[i] != 0) continue;
      g(i, j) = correlation(i, j);
      information(i, j) = 1;
    }
  }
  Matrix step = (g.transpose() - g.cwiseProduct(information.transpose())).array() /
                (information.cwiseProduct(information.transpose()).array() - 1);
  step.diagonal().setZero();
  return step;
}

optimize::Outcome ShapeFit::refine(const samples::Population& population,
                                   std::optional<double> tolerance, bool relearn,
                                   optimize::Monitor& monitor) {
  const samples::Samples& samples = population.samples;
  const Index k = unmixing_.rows();
  monitor.begin_stage("shape, " + samples.description());
  Matrix earlier = Matrix::Zero(k, k);
  double stride = 1;
  int iteration = 0;
  optimize::RoundingStall stall(optimize::RoundingStall::usual_reach * samples.epsilon());
  const auto iterate = [&]() -> std::optional<optimize::Outcome> {
    const AffineMap outputs = AffineMap{unmixing_, {}}.standardized(population.moments);
    if (relearn) learn_scores(samples, outputs);
    Matrix step = newton_step(population, outputs);
    // A step that undoes the last one has overshot. A long search no longer recovers from that,
    // so that it cannot circle for ever.
    stride = step.cwiseProduct(earlier).sum() < 0
                 ? stride / 2
                 : std::min(1.0, stride * (iteration < 40 ? 1.2 : 1));
    step *= std::min(stride, 0.2 / std::max(linalg::spectral_norm(step), 1e-300));

    // Minus the information that the shapes hold stands in for an objective, which there is not.
    const double objective = -information_.array().log().mean();
    const double error = 1 / std::sqrt(std::exp(-objective) * static_cast<double>(samples.count()));
    const double wanted = tolerance.value_or(
        error * (relearn ? 0.2 : optimize::share_of_sampling_error(samples.count(), k)));
    const double distance = step.rowwise().norm().maxCoeff() / std::sqrt(static_cast<double>(k));
    monitor.record({objective, distance, wanted, [&] { return outputs.matrix; }});
    unmixing_ = outputs.matrix + step * outputs.matrix;
    earlier = step;
    if (distance <= wanted) return {{Termination::converged, objective}};
    if (stall.after(distance)) return {{Termination::stalled, objective}};
    if ((relearn && iteration == 40) || !monitor.start_iteration())
      return {{Termination::iteration_limit, objective}};
    ++iteration;
    return std::nullopt;
  };
  const auto state = [&](Archive& archive) {
    archive(unmixing_, linear_, knots_, slopes_, information_, is_rare_, earlier, stride, iteration,
            stall);
  };
  return monitor.run({state, [&] { return unmixing_; }, iterate});
}

}  // namespace orthant::nonneg
