#pragma once

#include "kernels/transfer.hpp"

namespace orthant::kernels {

/// For blocks of float64.
Emitter amounts_emitter(const Amounts& amounts);

}  // namespace orthant::kernels
