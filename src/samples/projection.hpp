#pragma once

#include "kernels/transfer.hpp"
#include "samples/reader.hpp"
#include "samples/store.hpp"
#include "samples/team.hpp"

namespace orthant::samples {

/// How raw samples become stored ones: z = map(scaling(x)).
struct Projection {
  kernels::Scaling scaling;
  /// Without outputs, the scaled samples are stored as they are.
  AffineMap map;
  /// Whether the map would magnify the rounding of scaled samples too much, and so is applied to
  /// the raw values in float64.
  bool needs_float64 = false;
  /// With that, whether a further row holds the scaled sample's squared length.
  bool adds_length = false;

  Projection() = default;
  explicit Projection(kernels::Scaling channel_scaling) : scaling(std::move(channel_scaling)) {}
  /// To z = matrix (x - mean), for channels of this mean and deviation.
  Projection(kernels::Scaling channel_scaling, const Matrix& matrix, const Vector& mean,
             const Vector& deviation);

  friend void serialize(auto& archive, Projection& projection) {
    archive(projection.scaling, projection.map, projection.needs_float64, projection.adds_length);
  }
};

/// Projects a source's blocks, for one thread.
class Projector {
 public:
  Projector(const Source& source, const Projection& projection, Precision precision);

  /// A block of `run`, whose blocks must come in order; valid until the next call.
  std::pair<kernels::Block, Placement> project(Run run, Index block,
                                               const Placement* earlier = nullptr);

 private:
  const Projection& projection_;
  Precision precision_;
  Reader reader_;
  kernels::Ingester ingester_;
  kernels::Mapper mapper_;
  kernels::Buffer scaled_;
  kernels::Buffer projected_;
};

/// A pass straight from raw samples. Collective.
std::vector<double> sum_source(const Team& team, const Source& source, const Projection& projection,
                               Precision precision, const kernels::Request& request);

/// Turns the scaled samples that a survey cached into projected ones, where they lie. Returns
/// whether that took another read. Collective.
bool project_in_place(const Team& team, const Source& source, const Projection& projection,
                      Store& cache);

}  // namespace orthant::samples
