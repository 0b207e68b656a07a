#pragma once

#include <vector>

#include "kernels/kernel.hpp"
#include "kernels/marker.hpp"
#include "kernels/transfer.hpp"

/// What each tuned kernel must compute, written plainly: a sample at a time, in float64. Only the
/// tests link it.
namespace orthant::kernels::reference {

/// rows x samples
Matrix values_of(const Block& block);
Matrix values_of(const Rows& rows);

/// What an `Ingester` stores.
Matrix scaled(const Rows& raw, const Scaling& scaling);
/// What a `Mapper` stores.
Matrix mapped(const AffineMap& map, const Matrix& z);
std::vector<Index> marked(const Rule& rule, const Block& block);
Emitter emitter(const Readout& readout);
Kernel kernel(const Request& request);

/// One sample's posterior under the noisy model.
struct Belief {
  Vector field;     ///< h
  Matrix coupling;  ///< J
  Vector mean;
  Matrix covariance;
  /// The log of the integral of exp(h's - s'Js / 2) over the prior.
  double log_z = 0;
  /// Of each source's prior times its cavity; not for exact enumeration.
  Vector cavity_variances, tilted_variances, tilted_log_z;
  /// Per source, d log Z / d parameters.
  std::vector<Vector> scores;
};
Belief infer(const Posterior& posterior, const Vector& field, const Matrix& coupling);

}  // namespace orthant::kernels::reference
