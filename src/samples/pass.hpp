#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "kernels/requests.hpp"
#include "samples/store.hpp"
#include "samples/team.hpp"

namespace orthant::samples {

/// One value per thread, made when that thread first asks.
template <class T>
class PerThread {
 public:
  PerThread(int threads, std::function<T()> make) : values_(threads), make_(std::move(make)) {}

  T& operator[](int thread) {
    std::optional<T>& value = values_[thread];
    return value ? *value : value.emplace(make_());
  }
  template <class Body>
  void for_each(const Body& body) {
    for (std::optional<T>& value : values_)
      if (value) body(*value);
  }

 private:
  std::vector<std::optional<T>> values_;
  std::function<T()> make_;
};

/// Adds one block's sums to zeroed `sums`. `run` holds the block, and its blocks come in order.
using BlockSums = std::function<void(int thread, Run run, Index block, std::span<double> sums)>;

/// The pass: `count` sums over all blocks of all ranks, with bits that do not depend on the team.
/// Collective: one reduction.
std::vector<double> sum_blocks(const Team& team, const Share& share, Index sample_bytes,
                               Index count, const BlockSums& add_block);

}  // namespace orthant::samples
