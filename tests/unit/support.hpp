#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "base/matrix.hpp"
#include "base/random.hpp"
#include "parallel/ranks.hpp"
#include "samples/memory_source.hpp"
#include "samples/samples.hpp"
#include "samples/store.hpp"
#include "simulate/mixture.hpp"

// Tests use EXPECT, not ASSERT: a rank that returned early would strand the others.
namespace orthant::test {

const parallel::Ranks& world();
const parallel::Ranks& alone();

inline Random random(std::uint64_t seed) { return {seed, Random::Purpose::noise}; }

/// Standard normal entries.
Matrix gaussian(Index rows, Index columns, std::uint64_t seed);

/// This rank's share of samples x rows values that every rank holds.
samples::Store make_store(const parallel::Ranks& comm, const Matrix& values,
                          Precision precision = Precision::float64);

/// Sample by sample.
std::vector<float> draw_channels(const simulate::Mixture& mixture, Index first, Index end);

/// Runs `method` on the root, over a store of these values.
void with_samples(const samples::Team& team, const Matrix& values,
                  const std::function<void(const samples::Samples&)>& method);

inline double largest(const Matrix& matrix) { return matrix.cwiseAbs().maxCoeff(); }

}  // namespace orthant::test
