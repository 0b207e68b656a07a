#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/matrix.hpp"

namespace orthant::prepare {

/// The channels' second moments, with their units split off.
struct Channels {
  Vector mean;
  Vector deviation;
  /// Of the channels under any scaling, as only its correlations are used; empty for wide data.
  Matrix covariance;
  std::vector<Index> dead;  ///< Without any value; they look constant, and are reported already.
  /// The metric in which variance is measured.
  Vector weights;

  /// Zero for constant channels.
  Matrix correlation() const;
  bool is_constant(Index j) const { return deviation(j) <= 1e-15 * std::abs(mean(j)); }
};

/// The space that the data spans, from the correlation matrix, so that units do not matter.
struct Span {
  Matrix whitening;    ///< rank x channels; zero for channels that are not used
  Matrix dewhitening;  ///< channels x rank: each channel's regression on the white coordinates
  std::vector<std::uint8_t> used;
  std::vector<std::string> notes;
  /// For wide data only the leading directions are found: how many others there are, and their
  /// total variance.
  Index unseen = 0;
  double unseen_variance = 0;

  Index rank() const { return whitening.rows(); }
};

/// Leaves out constant and repeated channels, and directions no larger than float32's rounding of
/// the values: the same numbers get the same rank, whatever type they are stored in.
Span find_span(const Channels& channels);

/// The span's principal axes: its white coordinates, rotated into order of explained variance.
struct Axes {
  Matrix rotation;  ///< rank x rank, an axis per row
  Vector variances;
};

/// For wide data: from the leading eigenvectors of the covariance in the channels' metric.
Span span_of_leading(const Channels& channels, const Vector& values, const Matrix& vectors,
                     Index samples);

/// The channels' weights, or zero where they are not used.
Vector used_weights(const Span& span, const Channels& channels);

Axes principal_axes(const Span& span, const Channels& channels);

/// z = matrix x has unit covariance. The mean is kept.
struct Whitening {
  Matrix matrix;   ///< k x channels
  Matrix inverse;  ///< channels x k
  Vector mean;     ///< Of z.
};

/// Onto the first k axes. With as many sources as channels it is the symmetric root of the inverse
/// covariance, the paper's V.
Whitening whiten(const Span& span, const Axes& axes, const Channels& channels, Index k);

}  // namespace orthant::prepare
