#pragma once

#include <functional>
#include <span>
#include <string>

#include "kernels/block.hpp"
#include "kernels/requests.hpp"

namespace orthant::kernels {

/// Adds a block's sums to `sums`. It owns scratch space, so each thread makes its own.
using Kernel = std::function<void(const Block& block, std::span<double> sums)>;

/// Vectorised for the CPU at hand, and working in the blocks' precision.
Kernel tuned_kernel(const Request& request, Precision precision);

/// The instruction set that the tuned kernels use here, such as "AVX2".
std::string instruction_set();

}  // namespace orthant::kernels
