#include "mixture/dark_level.hpp"

#include "base/statistics.hpp"
#include "mixture/constants.hpp"
#include "mixture/subspace.hpp"

namespace orthant::mixture {
namespace {

/// Sources that vary freely put the mean in the span of their variation, which is that of their
/// columns. This is what lies outside.
struct Surplus {
  Vector weights;
  Matrix varying;
  Vector rest;
  /// The variance of the strongest direction that is no source.
  double noise = 0;
  /// The squared length that noise gives `rest`, which counts with few samples of many channels.
  double noise_of_mean = 0;
  /// Otherwise the k-th may be a dark material that the others displace.
  bool has_k_sources;
  /// The known columns, weighted and of unit length; none if they are not all known.
  Matrix columns;

  Surplus(const prepare::Frame& frame, const Matrix& known)
      : weights(prepare::used_weights(frame.span, frame.channels)),
        varying(orthonormal(weights.asDiagonal() *
                            (known.size() > 0 ? known : leading_axes(frame, frame.sources)))),
        rest(outside(varying, weights.cwiseProduct(frame.channels.mean))),
        noise(frame.span.rank() > frame.sources ? frame.axes.variances(frame.sources)
                                                : least_variance * frame.axes.variances(0)),
        noise_of_mean(
            (frame.axes.variances.sum() + frame.span.unseen_variance -
             frame.axes.variances.head(std::min(frame.sources, frame.span.rank())).sum()) /
            static_cast<double>(frame.samples)),
        has_k_sources(known.size() > 0 || frame.span.rank() <= frame.sources ||
                      frame.axes.variances(frame.sources - 1) > uneven_noise * noise),
        columns(known.size() > 0 ? Matrix((weights.asDiagonal() * known).colwise().normalized())
                                 : Matrix()) {}

  double left_by(const Vector& level) const {
    return std::max(
        (rest - outside(varying, weights.cwiseProduct(level))).squaredNorm() - noise_of_mean, 0.0);
  }
  /// @param samples The surplus must stand out of the noise of a mean of so many.
  bool is_explained_by(const Vector& level, double samples = 2) const {
    return left_by(level) + noise / samples <
           most_unexplained_level * (rest.squaredNorm() - noise_of_mean);
  }
  /// A level may lie in the known columns' span, and leave no surplus. Samples rest on a single
  /// column, but not on one mixture of several.
  bool is_mixture_of_known(const Vector& level) const {
    return columns.size() > 0 && left_by(level) <= noise &&
           (columns.transpose() * weights.cwiseProduct(level).normalized()).cwiseAbs().maxCoeff() <
               1 - most_unexplained_level;
  }
};

/// A level that is the same in all channels takes two spare ones to see.
std::optional<Vector> flat_level(const prepare::Frame& frame, const Surplus& surplus) {
  const std::vector<Index> used = indices_of(frame.span.used);
  if (std::ssize(used) < frame.sources + 2) return std::nullopt;
  const Vector flat = outside(surplus.varying, surplus.weights);
  const double level = surplus.rest.dot(flat) / flat.squaredNorm();
  const Vector levels = Vector::Constant(flat.size(), level);
  if (!(level > 0) || !surplus.is_explained_by(levels)) return std::nullopt;
  // A k-th source that varies no more than noise must at least keep a mean above the level.
  if (!surplus.has_k_sources) {
    const Matrix others =
        orthonormal(surplus.weights.asDiagonal() * leading_axes(frame, frame.sources - 1));
    const Vector mean = surplus.weights.cwiseProduct(frame.channels.mean - levels);
    if (most_unexplained_level * outside(others, mean).squaredNorm() < surplus.noise_of_mean)
      return std::nullopt;
  }
  // Noise alone takes a channel's first quartile less than one deviation under its dark level.
  for (const Index j : used)
    if (order_statistic(to_list(frame.excerpt.col(j)), frame.excerpt.rows() / 4) <
        level - std::sqrt(surplus.noise) / surplus.weights(j))
      return std::nullopt;
  return levels;
}

/// A flat level that even a few blank samples lie on. With their word for it, it needs fewer spare
/// channels, and may be faint or negative.
std::optional<Vector> level_of_blanks(const prepare::Frame& frame, const Surplus& surplus) {
  // The darkest fiftieth is biased low, so it grows to all that lie within its noise.
  constexpr Index first_part = 50;
  constexpr int rounds = 3;
  constexpr double deviations = 3;
  const std::vector<Index> used = indices_of(frame.span.used);
  if (!surplus.has_k_sources || frame.excerpt.rows() < 2 * first_part) return std::nullopt;
  const Matrix values = frame.excerpt(Eigen::indexing::all, used);
  const Vector means = values.rowwise().mean();
  double end = order_statistic(to_list(means), means.size() / first_part);
  double level = 0;
  double noise = 0;
  Matrix blanks;
  for (int round = 0; round < rounds; ++round) {
    std::vector<Index> chosen;
    for (Index n = 0; n < means.size(); ++n)
      if (means(n) <= end) chosen.push_back(n);
    blanks = values(chosen, Eigen::indexing::all);
    level = blanks.mean();
    noise = std::sqrt((blanks.rowwise() - blanks.colwise().mean()).cwiseAbs2().mean());
    end = std::max(end, level + deviations * noise / std::sqrt(used.size()));
  }
  const double unevenness = std::sqrt((blanks.colwise().mean().array() - level).square().mean());
  const Vector levels = Vector::Constant(frame.excerpt.cols(), level);
  const bool are_still =
      noise * noise < most_unexplained_level * frame.channels.deviation(used).cwiseAbs2().mean();
  if (are_still && unevenness <= noise && noise < std::abs(level) &&
      (surplus.is_explained_by(levels, static_cast<double>(frame.samples)) ||
       surplus.is_mixture_of_known(levels)))
    return levels;
  return std::nullopt;
}

/// The samples of the excerpt that are about equally dark, if they are two fifths or more.
std::vector<Index> darkest_cluster(const Vector& sums) {
  const double first = order_statistic(to_list(sums), sums.size() / 5);
  const double second = order_statistic(to_list(sums), 2 * sums.size() / 5);
  // That reaches the upper tail of Gaussian noise, even if the cluster is most of the samples.
  constexpr double fifths_to_tail = 4;
  const double end = second + fifths_to_tail * (second - first);
  std::vector<Index> cluster;
  // Sources that merely fade out leave no such gap to the mean.
  if (!(end < (first + sums.mean()) / 2)) return cluster;
  for (Index n = 0; n < sums.size(); ++n)
    if (sums(n) <= end) cluster.push_back(n);
  return cluster;
}

/// A dark cluster may also be a material, such as water. It is empty samples if it varies only by
/// noise; and is as faint as that, or flat, or has k sources that vary beside it. Under known
/// columns, they must not explain it.
std::optional<Darkness> background(const prepare::Frame& frame, const Surplus& surplus) {
  const Index k = frame.sources;
  const std::vector<Index> cluster = darkest_cluster(frame.excerpt * surplus.weights);
  if (cluster.empty()) return std::nullopt;
  const Matrix dark = frame.excerpt(cluster, Eigen::indexing::all);
  const Vector level = dark.colwise().mean();
  const Vector seen = level(indices_of(frame.span.used));
  // Noise is each channel's own, while a material's brightness varies in all at once.
  const Matrix scatter = (dark.rowwise() - level.transpose()) * surplus.weights.asDiagonal();
  const bool is_noise =
      scatter.rowwise().sum().squaredNorm() <= uneven_noise * scatter.squaredNorm();
  if (!is_noise || !(seen.minCoeff() > 0)) return std::nullopt;
  const double unevenness = (seen.array() - seen.mean()).matrix().norm() / seen.norm();
  const Vector noise =
      (dark.rowwise() - level.transpose()).cwiseAbs2().colwise().mean().cwiseSqrt();
  const bool is_flat = unevenness < 2 * most_unexplained_level;
  const bool is_empty =
      surplus.columns.size() > 0
          ? surplus.is_explained_by(level) || (is_flat && surplus.is_mixture_of_known(level))
          : level.norm() < uneven_noise * noise.norm() || is_flat || seen.size() == k ||
                (surplus.has_k_sources && surplus.is_explained_by(level));
  return is_empty ? std::optional(Darkness{level, noise}) : std::nullopt;
}

}  // namespace

Darkness find_darkness(const prepare::Frame& frame, const Matrix& known) {
  const Vector none = Vector::Zero(frame.channels.mean.size());
  if (frame.span.rank() < frame.sources && known.size() == 0) return {none, none};
  const Surplus surplus(frame, known);
  if (std::optional<Darkness> found = background(frame, surplus)) return *found;
  if (std::optional<Vector> found = flat_level(frame, surplus)) return {*found, none};
  return {level_of_blanks(frame, surplus).value_or(none), none};
}

}  // namespace orthant::mixture
