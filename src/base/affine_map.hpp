#pragma once

#include "base/matrix.hpp"

namespace orthant {

struct Moments {
  Matrix covariance;
  Vector mean;
};

/// Outputs y = matrix z + bias of samples z. Where moments are asked for, they are those of z.
struct AffineMap {
  Matrix matrix;
  Vector bias;

  friend void serialize(auto& archive, AffineMap& map) { archive(map.matrix, map.bias); }
  Index outputs() const { return matrix.rows(); }
  /// The outputs of samples that lie in rows.
  Matrix of_rows(const Matrix& rows) const {
    return (rows * matrix.transpose()).rowwise() + bias.transpose();
  }
  /// left y
  AffineMap mixed(const Matrix& left) const;
  AffineMap scaled(const Vector& factors) const;
  Vector mean(const Moments& moments) const;
  Matrix covariance(const Moments& moments) const;
  Vector deviation(const Moments& moments) const;
  AffineMap with_unit_variance(const Moments& moments) const;
  /// With zero mean too.
  AffineMap standardized(const Moments& moments) const;
};

AffineMap linear_map(const Matrix& matrix);

}  // namespace orthant
