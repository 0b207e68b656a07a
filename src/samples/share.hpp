#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "kernels/block.hpp"

namespace orthant::samples {

/// A rank's share of the samples: consecutive blocks. Blocks are cut by the problem's shape alone,
/// so each has the same sums whichever rank or thread computes them.
struct Share {
  Index total_samples = 0;
  Index block_samples = 0;
  Index first_block = 0;
  Index end_block = 0;

  /// Rank `rank`'s part when `ranks` split the blocks evenly.
  static Share even(Index samples, Index channels, int rank, int ranks);

  Index blocks() const { return end_block - first_block; }
  /// The global index of a block's first sample.
  Index start(Index block) const { return std::min(block * block_samples, total_samples); }
  Index length(Index block) const { return start(block + 1) - start(block); }
  Index local_samples() const { return start(end_block) - start(first_block); }
};

/// Consecutive blocks that one thread takes at a time, and reads or writes in one call.
struct Run {
  Index first_block = 0;
  Index end_block = 0;
};

/// Calls `body(thread, run)` over a share, in runs of about half a megabyte.
void for_each_run(const Share& share, Index sample_bytes, int threads,
                  const std::function<void(int, Run)>& body);

}  // namespace orthant::samples
