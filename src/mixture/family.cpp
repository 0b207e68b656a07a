#include "mixture/family.hpp"

#include <algorithm>

#include "base/statistics.hpp"
#include "linalg/dense.hpp"
#include "metrics/metrics.hpp"
#include "mixture/bounds.hpp"
#include "mixture/constants.hpp"
#include "mixture/subspace.hpp"

namespace orthant::mixture {
namespace {

const auto every = Eigen::indexing::all;

/// About `trial_points` of the points, drawn half by weight and half by leverage, which favours the
/// rare ones.
struct Thinning {
  std::vector<Index> kept;
  /// How many points each kept one stands for.
  Vector copies;

  Thinning(const Points& points, const Vector& masses, std::uint64_t seed) {
    const Matrix& y = points.directions;
    Vector chances = Vector::Ones(y.rows());
    if (y.rows() > trial_points) {
      const Matrix white =
          y * linalg::symmetric_power(y.transpose() * masses.asDiagonal() * y, -0.5);
      const Vector leverages = white.rowwise().squaredNorm().cwiseProduct(masses);
      chances =
          ((masses / masses.sum() + leverages / leverages.sum()) * (trial_points / 2)).cwiseMin(1);
    }
    Random random(seed, Random::Purpose::subset);
    for (Index n = 0; n < y.rows(); ++n)
      if (random.uniform() < chances(n)) kept.push_back(n);
    copies = chances(kept).cwiseInverse();
  }

  Points of(const Points& points, const Vector& masses) const {
    const Vector weights = masses(kept).cwiseProduct(copies);
    return {points.directions(kept, every), weights / weights.sum(), points.misfits(kept),
            points.variance};
  }
};

/// The known edges, and then the others without those that are nearest to them.
Matrix with_known(const Matrix& edges, const Matrix& known) {
  if (known.cols() == 0) return edges;
  const std::vector<Index> replaced = metrics::best_matching(edges.transpose() * known);
  Matrix all(edges.rows(), edges.cols());
  all.leftCols(known.cols()) = known;
  for (Index i = 0, next = known.cols(); i < edges.cols(); ++i)
    if (std::ranges::count(replaced, i) == 0) all.col(next++) = edges.col(i);
  return all;
}

Pilot without_background(const Pilot& pilot, const View& view) {
  const std::vector<Index> lit = non_zero_rows(pilot.points);
  const Index m = view.basis.cols();
  const Vector weights = weighted_subspace(pilot.points(lit, every), Matrix::Identity(m, m), view.k,
                                           view.least_noise(), view.unseen)
                             .weights;
  const Vector masses = weights.cwiseProduct(pilot.copies(lit));
  const double least = least_weight * weighted_median(weights, masses);
  std::vector<Index> kept;
  for (Index n = 0; n < weights.size(); ++n)
    if (weights(n) >= least) kept.push_back(lit[n]);
  if (std::ssize(kept) < m) kept = lit;
  return {pilot.points(kept, every), pilot.copies(kept)};
}

/// With no spare channel, only the scatter about the faces tells the noise.
double variance_about_faces(Points points, std::uint64_t seed) {
  points = Thinning(points, points.weights, seed).of(points, points.weights);
  points.misfits.setOnes();
  // From a scatter of 2 degrees; the likelihood may move it tenfold in each round.
  points.variance = 1e-3;
  for (int round = 0; round < 2; ++round)
    points.variance = face_likelihood(points, inner_cone(points)).variance;
  return points.variance;
}

}  // namespace

Family::Family(const View& view, const Pilot& pilot, std::uint64_t seed,
               const samples::Samples& samples)
    : view_(view) {
  weigh_samples(without_background(pilot, view), seed, samples);
  rank(0);
  if (fills_every_face(samples_, best().search.columns().topRows(view.k))) return;
  const Index from_samples = std::ssize(candidates_);
  weigh_channels(seed, samples);
  rank(from_samples);
}

void Family::weigh_samples(const Pilot& pilot, std::uint64_t seed,
                           const samples::Samples& samples) {
  const Index k = view_.k;
  const Index m = view_.basis.cols();
  // Rare samples count here as often as they were drawn, which keeps their directions.
  Subspace subspace =
      weighted_subspace(pilot.points, Matrix::Identity(m, m), k, view_.least_noise(), view_.unseen);
  if (view_.known.cols() > 0) include_directions(subspace, view_.known, k);
  rotation_ = subspace.axes.transpose();
  basis_ = view_.basis * subspace.axes;
  strengths_ = subspace.moments.head(k).cwiseMax(least_variance * least_variance).cwiseSqrt();
  const Matrix turned = pilot.points * subspace.axes;
  const Vector lengths = turned.rowwise().norm();
  Points all{lengths.cwiseInverse().asDiagonal() * turned.leftCols(k),
             subspace.weights / subspace.weights.sum(),
             turned.rightCols(m - k).rowwise().squaredNorm().cwiseQuotient(lengths.cwiseAbs2()),
             m > k ? std::max(subspace.moments(k), least_variance) : least_variance};
  if (m == k && !view_.is_exact) {
    all.variance = variance_about_faces(all, seed);
    all.misfits.setConstant(all.variance);
  }

  const Vector masses = all.weights.cwiseProduct(pilot.copies);
  const Thinning thinning(all, masses, seed);
  samples_ = thinning.of(all, masses);
  trial_ = {turned(thinning.kept, every),
            pilot.copies(thinning.kept).cwiseProduct(thinning.copies)};
  const Vector misfits =
      all.misfits + lengths.unaryExpr(view_.unseen).cwiseQuotient(lengths.cwiseAbs2());
  model_ = {
      .floor = std::max(weighted_median(misfits(thinning.kept), samples_.weights), least_variance),
      .weight = subspace.weight,
      .unseen = view_.unseen};

  const Matrix inner = inner_cone(all, known_edges());
  for (const double sparsity : sparsities) search_from(inner, sparsity, Side::samples);
  // A known column may lie so far inside its material's cluster that the rim passes for another.
  if (view_.known.cols() > 0)
    for (const Matrix blind = inner_cone(all); const double sparsity : sparsities)
      search_from(blind, sparsity, Side::samples);
  // A face that draws in the samples within a deviation of the noise is pulled equally both ways.
  // One that reaches further, as the others may under many channels, creeps into an even cloud.
  const double within_noise = all.variance / (2 * model_.floor);
  search_from(outer_cone(samples_, inner, samples), std::min(within_noise, sparsities[0]),
              Side::samples);
}

void Family::weigh_channels(std::uint64_t seed, const samples::Samples& samples) {
  const Index k = view_.k;
  const Matrix signal = basis_.leftCols(k);
  const Matrix all_loadings = signal * strengths_.asDiagonal();
  const std::vector<Index> lit = non_zero_rows(all_loadings);
  if (std::ssize(lit) < channels_per_source * k) return;
  const Matrix loadings = all_loadings(lit, every);
  const Vector lengths = loadings.rowwise().squaredNorm();

  const Vector sample_lengths = view_.excerpt.rowwise().squaredNorm();
  const Vector unexplained =
      (sample_lengths - (view_.excerpt * signal).rowwise().squaredNorm()).cwiseMax(0);
  Matrix residuals = weighted_residuals(
      view_.excerpt, signal, sample_lengths.binaryExpr(unexplained, model_.weight))(every, lit);
  const Vector misfits = residuals.colwise().squaredNorm();
  Vector weights = lengths.binaryExpr(misfits, weight_for(lengths, misfits));
  weights /= weights.sum();
  residuals *= weights.cwiseQuotient(lengths).cwiseSqrt().asDiagonal();
  const Points all{loadings.rowwise().normalized(), weights, misfits.cwiseQuotient(lengths),
                   std::max(std::pow(linalg::spectral_norm(residuals), 2), least_variance)};
  channels_ = Thinning(all, weights, seed).of(all, weights);

  // Here the zeros of the mixing hold the cone, so no amount is set to zero.
  const Matrix inner = inner_cone(all);
  search_from(dual(inner), 0, Side::channels);
  search_from(dual(outer_cone(channels_, inner, samples)), 0, Side::channels);
}

Matrix Family::known_edges() const { return rotation_.topRows(view_.k) * view_.known; }

Matrix Family::dual(const Matrix& edges) const {
  return (strengths_.asDiagonal() * unmixing_of(edges).transpose()).colwise().normalized();
}

void Family::search_from(const Matrix& edges, double sparsity, Side side) {
  if (!edges.allFinite()) return;
  kernels::FaceModel model = model_;
  model.columns.setZero(basis_.cols(), view_.k);
  model.columns.topRows(view_.k) = with_known(edges, known_edges());
  model.sparsity = sparsity;
  FaceSearch search(basis_, std::move(model), view_.known.cols(),
                    side == Side::channels ? std::optional(view_.samples) : std::nullopt);
  search.settle(trial_.points, trial_.copies);
  candidates_.push_back({std::move(search), side});
}

FaceLikelihood Family::likelihood(const Matrix& columns, Side side) const {
  const Points& points = side == Side::channels ? channels_ : samples_;
  if (points.k() == 0) return {no_evidence};
  const Matrix edges = columns.topRows(view_.k);
  FaceLikelihood found = face_likelihood(points, side == Side::channels ? dual(edges) : edges);
  found.gain = std::isfinite(found.gain) ? found.gain - gain_by_chance(points) : no_evidence;
  return found;
}

bool Family::may_overrule(const Candidate& candidate, double purity, double evidence) const {
  const double margin = overruling_margin * std::max(evidence, 1.0);
  if (candidate.evidence > evidence + margin) return true;
  // Taking a known column out of a free one makes channels pure, whatever the truth, so then the
  // samples decide if they show a cone at all.
  if (view_.known.cols() > 0 && evidence > 1) return false;
  // A cone of which the samples fill only a small part has pure channels too.
  return purity >= least_purity &&
         likelihood(candidate.search.columns(), Side::samples).gain > evidence - margin;
}

void Family::rank(Index first) {
  // They were made in the order of what they assume, the samples' first.
  auto best = candidates_.begin();
  for (auto other = best + first; other != candidates_.end(); ++other) {
    const FaceLikelihood found = likelihood(other->search.columns(), other->side);
    other->evidence = found.gain;
    // The variance of a log-likelihood ratio grows as its mean.
    const double margin = tie_margin * std::sqrt(std::abs(best->evidence));
    if (found.gain > best->evidence + margin &&
        (other->side == best->side || may_overrule(*other, found.purity, best->evidence)))
      best = other;
  }
  std::iter_swap(candidates_.begin(), best);
}

double Family::evidence_for(const Matrix& mixing) const {
  Matrix columns = basis_.transpose() * view_.scale.asDiagonal() * mixing;
  // Each with the sign that gives its source a positive mean.
  columns *= (unmixing_of(columns.topRows(view_.k)) * samples_.mean()).cwiseSign().asDiagonal();
  return std::max(likelihood(columns, Side::samples).gain,
                  likelihood(columns, Side::channels).gain);
}

Matrix Family::mixing(const FaceSearch& search) const {
  return reciprocals(view_.scale).asDiagonal() * search.channel_columns();
}

std::optional<Matrix> starting_mixing(const prepare::Frame& frame, std::uint64_t seed,
                                      const samples::Samples& samples) {
  const std::optional<View> view = view_of(frame);
  if (!view) return std::nullopt;
  const Family family(*view, {view->excerpt * view->basis, Vector::Ones(view->excerpt.rows())},
                      seed, samples);
  const FaceSearch& best = family.best().search;
  const Matrix& columns = best.channel_columns();
  const Vector means =
      kernels::non_negative_amounts(columns.transpose() * columns, view->excerpt * columns)
          .colwise()
          .mean();
  if (!(means.minCoeff() > 0)) return std::nullopt;
  return family.mixing(best) * means.asDiagonal();
}

}  // namespace orthant::mixture
