#include "samples/store.hpp"

namespace orthant::samples {

Store::Store(const Share& share, Index rows, Precision precision)
    : share_(share),
      rows_(rows),
      precision_(precision),
      block_bytes_(share.block_samples * sample_bytes()) {
  memory_.reserve(kernels::whole_tiles(share.local_samples()) * sample_bytes());
  placements_.resize(share.blocks());
}

Index Store::local_count() const {
  Index count = 0;
  for (const Placement& placement : placements_) count += placement.kept;
  return count;
}

kernels::Block Store::block(Index index) const {
  return {memory_.data() + (index - share_.first_block) * block_bytes_, precision_, rows_,
          placement(index).kept};
}

kernels::Block Store::place(Index index, Placement placement) {
  placements_[index - share_.first_block] = std::move(placement);
  return block(index);
}

}  // namespace orthant::samples
