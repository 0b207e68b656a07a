#include "methods/nonneg/edge_fit.hpp"

#include <cmath>

namespace orthant::nonneg {
namespace {

/// How much stiffer one round may make an edge: its share then falls up to fourfold.
constexpr double most_stiffening = 16;
constexpr int most_rounds = 12;

}  // namespace

EdgeFit EdgeFit::floor(const Moments& moments, const AffineMap& outputs, std::vector<Edge> edges) {
  const Index k = outputs.outputs();
  EdgeFit fit;
  fit.model_ = {outputs, Vector(k), true, Vector::Ones(k)};
  fit.last_.share = fit.last_.depth = fit.blurs_ = Vector(k);
  for (Index i = 0; i < k; ++i) {
    fit.last_.share(i) = edges[i].share;
    // Too stiff a start can stall on a heap of zeros.
    fit.last_.depth(i) = std::max(edges[i].depth, 1e-4 * edges[i].share + 1e-5);
    fit.blurs_(i) = edges[i].blur;
    fit.model_.rare_shares.push_back(edges[i].rare_share);
    if (!edges[i].is_rare() || edges[i].share < 0.5) continue;
    // Where a rare source rests, the floor starts a whole deviation above the heap. It then feels
    // what leaks in from other rare sources, which is that large.
    fit.model_.outputs.bias(i) -= 1 - edges[i].depth;
    fit.last_.depth(i) = 1;
  }
  fit.rescale(moments);
  return fit;
}

EdgeFit EdgeFit::cone(const Moments& moments, const AffineMap& outputs, Matrix noise) {
  const Index k = outputs.outputs();
  const Vector size = outputs.mean(moments).cwiseMax(0.1 * outputs.deviation(moments));
  EdgeFit fit;
  fit.model_ = {outputs.scaled(size.cwiseInverse()), Vector::Constant(k, 30), false,
                Vector::Ones(k)};
  fit.noise_ = std::move(noise);
  fit.last_.share = fit.blurs_ = Vector::Constant(k, 0.1);
  return fit;
}

/// Gives each row the scale and the stiffness at which L rests, given its edge's depth.
void EdgeFit::rescale(const Moments& moments) {
  const Vector size =
      (model_.outputs.mean(moments) + last_.depth.cwiseQuotient(last_.share.cwiseMax(1e-12)))
          .cwiseMax(0.05 * model_.outputs.deviation(moments));
  model_.outputs = model_.outputs.scaled(size.cwiseInverse());
  last_.depth = last_.depth.cwiseQuotient(size);
  blurs_ = blurs_.cwiseQuotient(size.cwiseAbs2());
  model_.stiffness = last_.depth.cwiseInverse();
}

/// Of a typical entry of the unmixing matrix. Also updates each row's ratio to it.
double EdgeFit::sampling_error(Index count) {
  // Float32 resolves no less, and a rare source's values are larger by the root of its rarity.
  constexpr double least_error = 5e-7;
  Vector errors = (blurs_ / static_cast<double>(count)).cwiseSqrt().cwiseMax(least_error);
  for (Index i = 0; i < std::ssize(model_.rare_shares); ++i)
    if (const double share = model_.rare_shares[i]; share > 0)
      errors(i) = std::max(errors(i), least_error / std::sqrt(share));
  const double typical = std::exp(errors.array().log().mean());
  model_.error_ratios = errors / typical;
  return typical;
}

EdgeLikelihood EdgeFit::pose(const samples::Population& population) const {
  // On all samples, a histogram of many values would cost more than another round gains.
  const bool has_histogram =
      model_.learns_floor && (!population.samples.is_all() || last_.share.mean() < 0.05 ||
                              population.samples.count() * k() < 10'000'000);
  return {population.samples, population.moments, model_,
          has_histogram ? samples::edge_bins : kernels::Bins{}, last_.is_sparse()};
}

void EdgeFit::begin_stage(const samples::Samples& samples, optimize::Monitor& monitor) const {
  monitor.begin_stage((model_.learns_floor ? "floor, " : "cone, ") + samples.description());
}

optimize::Outcome EdgeFit::search(const samples::Population& population, const Effort& effort,
                                  optimize::Monitor& monitor) {
  const double error = sampling_error(population.samples.count());
  EdgeLikelihood problem = pose(population);
  begin_stage(population.samples, monitor);
  const optimize::Outcome outcome =
      minimize(problem,
               {effort.tolerance.value_or(
                    std::max(effort.share_of_error * error, population.samples.epsilon())),
                population.samples.epsilon() / 16, effort.most_iterations},
               monitor);
  model_.outputs = problem.outputs();
  last_ = problem.negativity();
  remove_leaks(population);
  if (!model_.learns_floor)
    blurs_ =
        (last_.cross.diagonal().array() / last_.share.array().square().max(1e-30)).max(1e-9).min(1);
  return outcome;
}

/// Adding a rare source to a common one crosses no edge, and hardly changes L, so a search may end
/// with such a leak. Their correlation shows it.
void EdgeFit::remove_leaks(const samples::Population& population) {
  constexpr double standard_errors = 3;
  const std::vector<double>& rare = model_.rare_shares;
  if (std::ranges::count(rare, 0.0) == std::ssize(rare)) return;
  const Matrix covariance = model_.outputs.covariance(population.moments);
  const double chance =
      standard_errors / std::sqrt(static_cast<double>(population.samples.count()));
  Matrix leaks = Matrix::Zero(k(), k());
  for (Index i = 0; i < k(); ++i)
    for (Index j = 0; j < k(); ++j)
      if (rare[i] == 0 && rare[j] > 0 &&
          covariance(i, j) > chance * std::sqrt(covariance(i, i) * covariance(j, j)))
        leaks(i, j) = covariance(i, j) / covariance(j, j);
  model_.outputs = model_.outputs.mixed(Matrix::Identity(k(), k()) - leaks);
  // A rare source rests that far below its floor.
  model_.outputs.bias -= leaks * last_.depth;
}

/// One Newton step, taken on trust: the next round's pass would be needed to check it anyway.
void EdgeFit::leap(const samples::Population& population, optimize::Monitor& monitor) {
  const double error = sampling_error(population.samples.count());
  EdgeLikelihood problem = pose(population);
  const optimize::Evaluation here = problem.try_step({});
  problem.accept();
  const Vector step = -problem.precondition(here.gradient);
  begin_stage(population.samples, monitor);
  monitor.record({here.value, problem.distance(step, here.gradient), error,
                  [&] { return problem.unmixing(); }});
  last_ = problem.negativity();
  // Only the turn: the histogram just taken places the floors, and turning keeps their means.
  const Vector mean = model_.outputs.mean(population.moments);
  Matrix change = unflatten(step / std::max(1.0, problem.boldness(step)), k(), k());
  change.diagonal().setZero();
  model_.outputs = model_.outputs.mixed(Matrix::Identity(k(), k()) + change);
  model_.outputs.bias += mean - model_.outputs.mean(population.moments);
}

/// Moves each floor down to the sharpest edge in the last histogram, if that is much sharper.
bool EdgeFit::lower_floors(const samples::Population& population) {
  if (last_.histograms.size() == 0) return false;
  const Index count = population.samples.count();
  std::vector<Edge> edges;
  double gain = 0;
  for (Index i = 0; i < k(); ++i) {
    const Profile profile(samples::edge_bins, last_.histograms.row(i).transpose(), {}, count);
    const double everything = -std::numeric_limits<double>::infinity();
    const Edge here = sharpest_edge(profile, {0, 0.999 * profile.depth()}, everything);
    const Edge lower = sharpest_edge(
        profile, {least_edge_samples(k(), profile.count()), last_.depth(i) / most_stiffening},
        everything);
    edges.push_back(lower.blur < here.blur ? lower : here);
    if (!std::isfinite(edges.back().blur))
      edges.back() = {0, last_.share(i), 1 / model_.stiffness(i), blurs_(i)};
    blurs_(i) = std::isfinite(here.blur) ? here.blur : blurs_(i);
    gain += std::log(blurs_(i) / edges.back().blur) / static_cast<double>(k());
  }
  if (gain < 0.15) return false;
  for (Index i = 0; i < k(); ++i) {
    model_.outputs.bias(i) -= edges[i].position;
    last_.share(i) = edges[i].share;
    last_.depth(i) = edges[i].depth;
    blurs_(i) = edges[i].blur;
  }
  rescale(population.moments);
  return true;
}

/// Prepares another round, if one would gain.
bool EdgeFit::stiffen(const samples::Population& population) {
  if (model_.learns_floor) return lower_floors(population);
  // Stiffer than the noise, or than a few samples bear, would fit the cone to the noise's extremes.
  const double noise = model_.outputs.covariance({noise_, {}}).diagonal().mean();
  const double limit = std::min(
      {10 / std::max(noise, 1e-30), 3.0 * static_cast<double>(population.samples.count()), 1e8});
  const double now = model_.stiffness(0);
  if (limit < 1.3 * now && limit > now / 2) return false;
  model_.stiffness.setConstant(std::min(limit, 10 * now));
  return true;
}

void EdgeFit::start(const samples::Population& pilot, optimize::Monitor& monitor) {
  const double share = optimize::share_of_sampling_error(30 * pilot.samples.count(), k());
  for (int round = 0; round < most_rounds; ++round) {
    search(pilot, {model_.learns_floor ? 5 * share : share, 40}, monitor);
    if (!stiffen(pilot)) break;
  }
}

void EdgeFit::advance(const samples::Population& rung, optimize::Monitor& monitor) {
  const bool is_costly =
      rung.samples.count() * k() * k() > 200'000'000 && !rung.samples.is_working_set();
  for (int round = 0; round < most_rounds; ++round) {
    if (model_.learns_floor && is_costly && monitor.start_iteration()) {
      leap(rung, monitor);
    } else {
      search(rung, {0.5, 15}, monitor);
    }
    if (!stiffen(rung)) break;
  }
}

/// The samples that lie below some floor, or not far above.
std::optional<samples::Samples> EdgeFit::working_set(const samples::Population& all) const {
  constexpr double reach = 2;  // in shares of the samples below the floor
  if (!model_.learns_floor) return std::nullopt;
  // Evenly spread, those samples end at twice their mean depth.
  const Vector extent = 2 * last_.depth.cwiseQuotient(last_.share.cwiseMax(1e-12));
  AffineMap lifted = model_.outputs;
  lifted.bias -= (reach - 1) * extent;
  return all.samples.working_set({lifted}, 1 - std::exp(-reach * last_.share.sum()));
}

optimize::Outcome EdgeFit::finish(const samples::Population& all, std::optional<double> tolerance,
                                  optimize::Monitor& monitor) {
  const Effort exact{optimize::share_of_sampling_error(all.samples.count(), k()),
                     std::numeric_limits<Index>::max(), tolerance};
  if (const auto set = working_set(all)) {
    const EdgeFit before = *this;
    const samples::Population near_edges{*set, all.moments};
    advance(near_edges, monitor);
    search(near_edges, {exact.share_of_error / 2, 200, tolerance}, monitor);
    // The set served if all the samples have about as many negative values. Were it outgrown, L
    // on it would be unbounded, and the search would have run away.
    const Vector expected = last_.share;
    const optimize::Outcome proof = search(all, {exact.share_of_error, 0, tolerance}, monitor);
    if (proof.termination == Termination::converged) return proof;
    if ((last_.share.array() <= 2 * expected.array()).all()) return search(all, exact, monitor);
    *this = before;
  }
  advance(all, monitor);
  return search(all, exact, monitor);
}

Vector EdgeFit::stiffness(const Moments& moments) const {
  return model_.stiffness.cwiseProduct(last_.share)
      .cwiseProduct(model_.outputs.deviation(moments).cwiseAbs2())
      .cwiseMax(1.02);
}

bool EdgeFit::is_sharp(Index count) const {
  const auto samples = static_cast<double>(count);
  return blurs_.maxCoeff() < 2 * least_edge_samples(k(), samples) / samples;
}

}  // namespace orthant::nonneg
