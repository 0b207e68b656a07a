#pragma once

#include "kernels/transfer.hpp"
#include "samples/reader.hpp"
#include "samples/source.hpp"
#include "samples/store.hpp"

namespace orthant::samples {

/// How raw samples become stored ones: z = map(scaling(x)).
struct Reduction {
  kernels::Scaling scaling;
  kernels::AffineMap map;
  /// Whether the map would magnify the rounding of scaled samples too much, and so is applied to
  /// the raw values in float64.
  bool needs_float64 = false;

  Reduction() = default;
  /// @param spread Each scaled channel's root mean square.
  Reduction(kernels::Scaling channel_scaling, kernels::AffineMap scaled_map,
            const std::vector<double>& spread);

  friend void fields(auto& archive, Reduction& reduction) {
    archive(reduction.scaling, reduction.map, reduction.needs_float64);
  }
};

/// Reduces a source's blocks, for one thread.
class Reducer {
 public:
  Reducer(const Source& source, const Reduction& reduction, Precision precision);

  /// A block of `run`, whose blocks must come in order; valid until the next call.
  std::pair<kernels::Block, Placement> reduce(Run run, Index block,
                                              const Placement* earlier = nullptr);

 private:
  const Reduction& reduction_;
  Precision precision_;
  Reader reader_;
  kernels::Ingester ingester_;
  kernels::Mapper mapper_;
  kernels::Buffer scaled_;
  kernels::Buffer reduced_;
};

/// A pass straight from raw samples. Collective.
std::vector<double> sum_source(const Team& team, const Source& source, const Reduction& reduction,
                               Precision precision, const kernels::Request& request);

/// Turns the scaled samples that a survey cached into reduced ones, where they lie. Returns
/// whether that took another read. Collective.
bool reduce_in_place(const Team& team, const Source& source, const Reduction& reduction,
                     Store& cache);

}  // namespace orthant::samples
