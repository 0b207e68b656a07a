#pragma once

#include "prepare/bulk.hpp"

namespace orthant::prepare {

/// What becomes of the samples that lie far from the bulk.
struct Acquittal {
  /// The bulk's whitening, shrunk along the directions of the suspects that stay in the fit, so
  /// that it takes those to within the bulk's radius.
  Matrix whitening;
  /// Whether it leaves any suspect a suspect.
  bool has_faults = false;
};

/// Tells faults from rare sources. A rare source adds to ordinary samples along one direction,
/// which spans several channels. Faults lie in single channels, scatter, or replace a sample's
/// values.
/// @param suspects samples x coordinates.
Acquittal acquit(const Bulk& bulk, const Matrix& suspects);

}  // namespace orthant::prepare
