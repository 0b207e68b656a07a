#pragma once

#include <optional>

#include "kernels/faces.hpp"
#include "prepare/frame.hpp"

/// Physical mixtures: non-negative amounts, which may depend on each other, of non-negative
/// columns.
namespace orthant::mixture {

/// The few coordinates in which a mixture is sought: c = basis' (scale * (x - dark_level)).
struct View {
  Index k = 0;
  /// The number of those that are fitted.
  Index samples = 0;
  /// Per channel: what makes the noise about equal. Zero for those that are not used.
  Vector scale;
  /// See `Darkness`.
  Vector dark_level;
  Vector dark_noise;
  /// channels x m, orthonormal: the signal's k directions, and a few beside them.
  Matrix basis;
  /// The frame's excerpt, scaled and less the dark level, without samples of zeros.
  Matrix excerpt;
  kernels::Unseen unseen;
  /// m x count: the known columns, of unit length.
  Matrix known;
  /// Whether the channels span so few dimensions that there can be no noise.
  bool is_exact = false;
  /// Whether samples that are not empty have exact zeros, as counts do.
  bool has_zeros = false;
  /// The data's negative part without its noise, as a share of its length.
  double negative_part = 0;

  /// The squared length of an empty sample, or zero if there are none.
  double least_noise() const { return scale.cwiseProduct(dark_noise).squaredNorm(); }
  /// m x channels: c = rows (x - dark_level).
  Matrix rows() const { return basis.transpose() * scale.asDiagonal(); }
};

/// What the user has said of a mixture.
struct Givens {
  /// Then signed data gets a view too.
  bool is_mixture = false;
  /// Then no dark level is sought.
  bool zero_is_known = false;
  /// channels x count: the first columns, in the data's units.
  Matrix columns;
};

/// None unless the data may be a physical mixture of the frame's number of sources.
std::optional<View> view_of(const prepare::Frame& frame, const Givens& givens = {});

}  // namespace orthant::mixture
