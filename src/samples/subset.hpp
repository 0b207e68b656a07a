#pragma once

#include <cstdint>

#include "samples/source.hpp"
#include "samples/store.hpp"

namespace orthant::samples {

/// A copy of one stored sample, drawn at random, from each stretch of `stride`: images and
/// recordings are ordered, so this covers them evenly. The copy is spread evenly over the ranks,
/// and depends only on the samples, the stride and the seed. Collective.
Store draw_subset(const Team& team, const Store& store, Index stride, std::uint64_t seed);

}  // namespace orthant::samples
