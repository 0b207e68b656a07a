#pragma once

#include <limits>

#include "samples/profile.hpp"

/// Where one output's distribution ends.
namespace orthant::nonneg {

using samples::Profile;

/// A floor put under an output y, with f = min(0, y - position).
struct Edge {
  double position = 0;
  double share = 0;  ///< p, of the samples below it
  double depth = 0;  ///< <|f|>
  /// v = Var(f) / p^2, with a margin for few samples. An entry of the unmixing matrix that rests on
  /// this edge has the variance v / N: the sharper the edge, the smaller.
  double blur = std::numeric_limits<double>::infinity();
  /// If a few large values above it make much of the output's variance, their share of the samples.
  double rare_share = 0;

  bool is_rare() const { return rare_share > 0; }
};

struct EdgeLimits {
  double least_samples = 0;
  double least_depth = 0;
};

/// An edge needs several samples for each unknown of its row.
inline double least_edge_samples(Index k, double count) {
  return std::min(10 * static_cast<double>(k), 0.2 * count);
}

/// Below this, values are too far from the rest to belong to their edge.
double outlier_bound(const Profile& profile);

/// Which ends of an output of zero mean and unit variance hold a rare source's samples. Those lie
/// beyond `outlier_bound`, but are no outliers.
struct RareEnds {
  bool below = false;
  bool above = false;
  /// Whether the other samples make little of the variance.
  bool dominate = false;

  explicit RareEnds(const Profile& profile);
};

/// The lower edge of least blur, not counting values under `bound`.
Edge sharpest_edge(const Profile& profile, const EdgeLimits& limits, double bound);

}  // namespace orthant::nonneg
