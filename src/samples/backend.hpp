#pragma once

#include <vector>

#include "kernels/kernel.hpp"
#include "kernels/transfer.hpp"

namespace orthant::samples {

struct Team;
class Selection;

/// Whatever does the arithmetic on the samples; no method knows which. This one is the CPU.
///
/// A back end that works block by block in this process's memory overrides `kernel` and `emitter`.
/// One that keeps its own copy of the samples overrides `sum`.
class Backend {
 public:
  virtual ~Backend() = default;

  /// A request's sums over all ranks. Collective.
  virtual std::vector<double> sum(const Team& team, const Selection& selection,
                                  const kernels::Request& request) const;

  virtual kernels::Kernel kernel(const kernels::Request& request, Precision precision) const {
    return kernels::tuned_kernel(request, precision);
  }
  virtual kernels::Emitter emitter(const kernels::Readout& readout, Precision precision) const {
    return kernels::make_emitter(readout, precision);
  }
};

}  // namespace orthant::samples
