#pragma once

#include <vector>

#include "kernels/bins.hpp"
#include "samples/samples.hpp"

namespace orthant::samples {

/// Resolves a standardised output evenly, to 1/64 near its mean.
constexpr kernels::Bins even_bins{2, 7, 4};
/// Resolves every distance from zero to an eighth of itself.
constexpr kernels::Bins edge_bins{1e-5F, 3, 21};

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

 private:
  std::vector<Bin> bins_;  ///< Ascending.
  double count_;
};

/// One pass.
std::vector<Profile> profiles(const Samples& samples, const AffineMap& outputs,
                              const kernels::Bins& bins);

}  // namespace orthant::samples
