#pragma once

#include "methods/nonneg/sensor_noise.hpp"
#include "mixture/view.hpp"

namespace orthant::nonneg {

/// The stored samples, which are white and centred, as the method sees them.
struct Space {
  /// The leading coordinates with their mean: k of them, or k - 1 if the data has no more.
  AffineMap white;
  /// k coordinates that are white about the origin.
  AffineMap uncentred;
  /// From the stored coordinates, and from the uncentred ones, to the channels.
  Matrix inverse;
  Matrix uncentred_inverse;
  /// See `way_to_channels`.
  Matrix to_channels;
  SensorNoise noise;
  /// Where the data may be a physical mixture; and then that view's coordinates.
  const mixture::View* view = nullptr;
  AffineMap viewed;
  /// Whether centring has removed one of the k dimensions, as it does where sources sum to one.
  bool lost_a_dimension = false;
  /// False if k was chosen on the assumption that the sources are non-negative.
  bool suits_signed_sources = true;

  /// Signed data about zero has no cone.
  bool is_off_the_origin() const { return white.bias.norm() > 1; }
  /// Outputs that are zero at the origin, in terms of the uncentred coordinates.
  Matrix of_uncentred(const AffineMap& outputs) const {
    return outputs.matrix * uncentred.matrix.transpose() +
           outputs.bias * uncentred.bias.transpose();
  }
};

}  // namespace orthant::nonneg
