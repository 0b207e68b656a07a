#pragma once

#include "base/affine_map.hpp"

namespace orthant::prepare {

/// Less than this share of the samples is rare: it does not shape what counts as ordinary.
constexpr double rare_share = 0.005;
/// Three times the reach of all but a rare share: even an exponential tail gets that far only once
/// in ten million samples.
constexpr double suspect_factor = 3;
/// Stored values that agree to this share of their size may differ only by float32's rounding.
constexpr double stored_rounding = 1e-6;

/// Each column's values, but for a rare share at either end.
struct UsualRange {
  Vector low;
  Vector high;

  explicit UsualRange(const Matrix& values);
  /// Zero where it is only rounding.
  Vector width() const;
  /// Whether some value of a sample is `suspect_factor` widths from the range's other end.
  bool has_peak(const Vector& sample) const;
};

/// Where the ordinary samples lie.
struct Bulk {
  UsualRange range;
  Vector centre;
  /// Per coordinate, one over its deviation.
  Vector scale;
  /// The length of whitening (sample - centre) is the Mahalanobis distance.
  Matrix whitening;
  /// All but a rare share lie within this distance. Samples beyond `suspect_factor` times it are
  /// suspects.
  double radius = 0;
  bool has_suspects = false;
  /// The share of the ordinary samples that are one and the same, as where no source is active.
  double resting_share = 0;

  /// @param values samples x coordinates, with some ten samples per coordinate or more.
  /// @param deviations Per coordinate, with the suspects: the measure where nothing else varies.
  Bulk(const Matrix& values, const Vector& deviations);
  /// Of samples x coordinates.
  Matrix whiten(const Matrix& values) const;
};

}  // namespace orthant::prepare
