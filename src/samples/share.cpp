#include "samples/share.hpp"

#include <bit>

#include "parallel/threads.hpp"

namespace orthant::samples {
namespace {

/// Small enough to balance the ranks and to stay in cache; large enough that adding a block's
/// channels^2 sums to the total costs little beside computing them.
Index block_size(Index samples, Index channels) {
  const Index most = std::clamp<Index>(262144 / channels, 4096, 16384);
  const Index wanted = std::min(std::max({samples / 32, 16 * channels, Index{512}}), most);
  const Index fits = std::max((Index{1} << 22) / channels, kernels::tile_samples);
  return static_cast<Index>(std::bit_floor(static_cast<std::size_t>(std::min(wanted, fits))));
}

}  // namespace

Share Share::even(Index samples, Index channels, int rank, int ranks) {
  const Index size = block_size(samples, channels);
  const Index blocks = ceil_div(samples, size);
  // Rounding up gives the root the first block.
  return {samples, size, ceil_div(blocks * rank, ranks), ceil_div(blocks * (rank + 1), ranks)};
}

void for_each_run(const Share& share, Index sample_bytes, int threads,
                  const std::function<void(int, Run)>& body) {
  const Index by_size = (Index{1} << 19) / (share.block_samples * sample_bytes);
  const Index by_balance = share.blocks() / (Index{16} * threads);
  const Index length = std::max<Index>(1, std::min(by_size, by_balance));
  parallel::for_each_index(threads, ceil_div(share.blocks(), length), [&](int thread, Index i) {
    const Index first = share.first_block + i * length;
    body(thread, {first, std::min(first + length, share.end_block)});
  });
}

}  // namespace orthant::samples
