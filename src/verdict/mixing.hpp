#pragma once

#include <orthant/result.hpp>

#include "base/matrix.hpp"
#include "methods/assumptions.hpp"
#include "prepare/frame.hpp"

namespace orthant::verdict {

/// What a model leaves unexplained, as shares of the data's variance.
struct Residual {
  double share = 0;
  /// That of the principal components: no model of as many sources leaves less.
  double least_share = 0;
  /// The difference, less the noise that those components may have taken in.
  double excess_share = 0;
  /// How many dimensions precede a clear gap in the rest of the spectrum, and the share of those
  /// among them that are left out. Zero without such a gap.
  Index clear_dimensions = 0;
  double clear_share = 0;
};

/// Lengths and angles are in the metric in which the fit measured variance.
struct MixingEvidence {
  Residual residual;
  /// Per column, the part of its length that lies below zero, less its sampling error.
  Vector negative_parts;
  /// Whether any of those is large, though the sources are non-negative and the data never goes
  /// below its noise.
  bool is_negative_unlike_the_data = false;
  /// For a physical mixture: of the data's power, beyond what noise explains.
  double share_below_offset = 0;
  /// Between the columns, k x k.
  Matrix cosines;
};

/// It takes no pass: the frame's second moments and its excerpt tell all.
/// @param samples How many were fitted.
MixingEvidence examine_mixing(const prepare::Frame& frame, const Model& model,
                              const methods::Assumptions& assumptions, Index samples);

}  // namespace orthant::verdict
