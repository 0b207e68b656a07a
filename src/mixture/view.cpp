#include "mixture/view.hpp"

#include "base/statistics.hpp"
#include "linalg/dense.hpp"
#include "mixture/admission.hpp"
#include "mixture/constants.hpp"
#include "mixture/dark_level.hpp"
#include "mixture/subspace.hpp"

namespace orthant::mixture {
namespace {

Matrix side_by_side(const Matrix& left, const Matrix& right) {
  Matrix both(left.rows(), left.cols() + right.cols());
  both << left, right;
  return both;
}

/// Factors that even out the channels' noise, or none if it is even. The median is added to each,
/// so that no quiet channel can take over.
std::optional<Vector> evening_factors(const Vector& misfits, const std::vector<Index>& used) {
  const double typical = median(to_list(misfits(used)));
  const Vector variances = misfits.array() + (typical > 0 ? typical : misfits(used).mean());
  if (!(variances(used).maxCoeff() > uneven_noise * variances(used).minCoeff()))
    return std::nullopt;
  return (variances / variances.mean()).cwiseSqrt().cwiseInverse();
}

/// The leading principal axes of all samples under another scaling, by subspace iteration. The last
/// one is noise, and need not settle.
Matrix rescaled_axes(const Matrix& spread, Matrix axes) {
  constexpr int most_rounds = 50;
  for (int round = 0; round < most_rounds; ++round) {
    const Matrix before =
        std::exchange(axes, linalg::svd(spread * (spread.transpose() * axes)).left);
    if (outside(before, axes.leftCols(axes.cols() - 1)).norm() < default_tolerance) break;
  }
  return axes;
}

/// Of wide data, only directions in the known span can be stored.
void widen_basis(View& view, const prepare::Frame& frame, Matrix directions) {
  if (frame.span.unseen > 0)
    directions -=
        outside(orthonormal(view.scale.asDiagonal() * frame.span.dewhitening), directions);
  view.basis = orthonormal(side_by_side(view.basis, directions));
}

/// Finds the basis, where the channels have dimensions to spare.
void look_through_noise(View& view, const prepare::Frame& frame, const Vector& mean) {
  const Index k = view.k;
  const std::vector<Index> used = indices_of(frame.span.used);
  Subspace subspace = weighted_subspace(view.excerpt, view.basis, k, view.least_noise());
  if (const std::optional<Vector> factors =
          std::ssize(used) >= channels_per_source * k && frame.span.unseen == 0
              ? evening_factors(
                    weighted_residuals(view.excerpt, subspace.axes.leftCols(k), subspace.weights)
                        .colwise()
                        .squaredNorm(),
                    used)
              : std::nullopt) {
    view.scale.array() *= factors->array();
    view.excerpt *= factors->asDiagonal();
    subspace = weighted_subspace(view.excerpt, orthonormal(factors->asDiagonal() * subspace.axes),
                                 k, view.least_noise());
    view.basis = orthonormal(
        side_by_side(rescaled_axes(view.scale.asDiagonal() * frame.span.dewhitening,
                                   subspace.axes.leftCols(std::min(k + 1, subspace.axes.cols()))),
                     view.scale.cwiseProduct(mean)));
  }
  // Principal axes follow the brightest samples. If they miss a direction of the others that is
  // stronger than any noise, take those too.
  const Matrix signal = subspace.axes.leftCols(k);
  const Matrix missed =
      outside(view.basis, signal) * subspace.moments.head(k).cwiseSqrt().asDiagonal();
  if (subspace.moments.size() > k && missed.squaredNorm() > subspace.moments(k))
    widen_basis(view, frame, signal);
}

}  // namespace

std::optional<View> view_of(const prepare::Frame& frame, const Givens& givens) {
  const Index k = frame.sources;
  View view{k, frame.samples, prepare::used_weights(frame.span, frame.channels)};
  if (k < 2 || frame.excerpt.size() == 0) return std::nullopt;
  if (!givens.is_mixture &&
      negative_part(view.scale.cwiseProduct(frame.channels.mean)) > most_negative_part)
    return std::nullopt;
  if (!givens.is_mixture &&
      view.scale.cwiseProduct(frame.channels.deviation).norm() <
          prepare::least_spread * view.scale.cwiseProduct(frame.channels.mean).norm())
    return std::nullopt;
  const Darkness darkness = find_darkness(frame);
  view.dark_level = givens.zero_is_known ? Vector::Zero(darkness.level.size()) : darkness.level;
  view.dark_noise = darkness.noise;
  const Vector mean = frame.channels.mean - view.dark_level;
  const Index used = std::ssize(indices_of(frame.span.used));
  view.basis =
      used == k
          ? Matrix(Matrix::Identity(mean.size(), mean.size())(Eigen::indexing::all,
                                                              indices_of(frame.span.used)))
          : orthonormal(view.scale.asDiagonal() * side_by_side(leading_axes(frame, k + 1), mean));
  const Matrix scaled =
      (frame.excerpt.rowwise() - view.dark_level.transpose()) * view.scale.asDiagonal();
  view.excerpt = scaled(non_zero_rows(scaled), Eigen::indexing::all);
  // Known columns may be absent from the data, or always come together.
  if (view.basis.cols() < k && givens.columns.cols() > 0)
    widen_basis(view, frame, view.scale.asDiagonal() * givens.columns);
  if (view.basis.cols() < k || view.excerpt.rows() < k) return std::nullopt;

  view.negative_part = negative_part(view.excerpt);
  if (view.negative_part > 0 && view.basis.cols() < used)
    view.negative_part = std::min(
        view.negative_part, negative_part(view.excerpt * view.basis * view.basis.transpose()));
  if (!givens.is_mixture && view.negative_part > most_negative_part) return std::nullopt;
  view.has_zeros =
      (view.excerpt(Eigen::indexing::all, indices_of(frame.span.used)).array() == 0).any();
  view.is_exact = view.basis.cols() == k && used > k;
  if (frame.span.rank() > k) look_through_noise(view, frame, mean);
  view.known.resize(view.basis.cols(), 0);
  if (givens.columns.cols() > 0) {
    widen_basis(view, frame, view.scale.asDiagonal() * givens.columns);
    view.known = (view.rows() * givens.columns).colwise().normalized();
  }
  if (frame.span.rank() > k && view.basis.cols() < used) {
    const Vector seen = (view.excerpt * view.basis).rowwise().squaredNorm();
    view.unseen = unseen_for(seen, (view.excerpt.rowwise().squaredNorm() - seen).cwiseMax(0));
  }
  return view;
}

}  // namespace orthant::mixture
