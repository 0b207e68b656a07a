#pragma once

#include "prepare/whitening.hpp"

namespace orthant::prepare {

/// The k leading directions about the origin. They lie, to second order, in the span of the leading
/// centred ones and the mean, so one more stored coordinate reaches them.
struct Uncentred {
  Matrix matrix;   ///< k x channels: matrix x has the second moment I. Empty if there are not k.
  Matrix inverse;  ///< channels x k
  /// The further white coordinate, if one is needed: a row, and its dewhitening column.
  Matrix extra_row;
  Matrix extra_column;
  /// The weakest kept direction's second moment over the strongest one left out.
  double gap = 0;
  double first_left_out = 0;
};

/// @param weights Per channel: the metric in which directions lead; zero for unused channels.
Uncentred whiten_about_origin(const Span& span, const Axes& axes, const Whitening& whitening,
                              const Channels& channels, const Vector& weights, Index k);

}  // namespace orthant::prepare
