#pragma once

#include <limits>
#include <vector>

#include "kernels/bins.hpp"
#include "samples/samples.hpp"

namespace orthant::nonneg {

/// Resolves a standardised output evenly, to 1/64 near its mean.
constexpr kernels::Bins even_bins{2, 7, 4};
/// Resolves every distance from zero to an eighth of itself.
constexpr kernels::Bins edge_bins{1e-5F, 3, 21};

/// A floor put under an output y, with f = min(0, y - position).
struct Edge {
  double position = 0;
  double share = 0;  ///< p, of the samples below it
  double depth = 0;  ///< <|f|>
  /// v = Var(f) / p^2, with a margin for few samples. An entry of the unmixing matrix that rests on
  /// this edge has the variance v / N: the sharper the edge, the smaller.
  double blur = std::numeric_limits<double>::infinity();
};

struct EdgeLimits {
  double least_samples = 0;
  double least_depth = 0;
};

/// One output's distribution, or its lower end, as a histogram that is even within each bin.
class Profile {
 public:
  struct Bin {
    double low, high, share;
  };

  /// @param below, above Shares of `count` samples, by distance from zero.
  Profile(const kernels::Bins& bins, const Vector& below, const Vector& above, Index count);

  const std::vector<Bin>& bins() const { return bins_; }
  double count() const { return count_; }
  double quantile(double share) const;
  double share_below(double value) const;
  /// <|min(0, y)|>
  double depth() const;
  double skewness() const;
  /// Of -y.
  Profile mirrored() const;
  /// Below this, values are too far from the rest to belong to their edge.
  double outlier_bound() const;
  /// The lower edge of least blur, not counting values under `bound`.
  Edge sharpest_edge(const EdgeLimits& limits, double bound) const;

 private:
  std::vector<Bin> bins_;  ///< Ascending.
  double count_;
};

/// One pass.
std::vector<Profile> profiles(const samples::Samples& samples, const samples::Outputs& outputs,
                              const kernels::Bins& bins);

/// An edge needs several samples for each unknown of its row.
inline double least_edge_samples(Index k, double count) {
  return std::min(10 * static_cast<double>(k), 0.2 * count);
}

}  // namespace orthant::nonneg
