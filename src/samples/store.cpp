#include "samples/store.hpp"

#include <numeric>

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
  for (const Placement& placement : placements_) count += placement.fitted();
  return count;
}

Index Store::local_kept() const {
  Index count = 0;
  for (const Placement& placement : placements_) count += placement.kept;
  return count;
}

kernels::Block Store::block(Index index) const {
  kernels::Block fitted = whole_block(index);
  fitted.samples = placement(index).fitted();
  return fitted;
}

kernels::Block Store::whole_block(Index index) const {
  return {memory_.data() + (index - share_.first_block) * block_bytes_, precision_, rows_,
          placement(index).kept};
}

kernels::Block Store::place(Index index, Placement placement) {
  placements_[index - share_.first_block] = std::move(placement);
  return whole_block(index);
}

void Store::hold_out(Index index, const std::vector<Index>& slots) {
  Placement& placement = placements_[index - share_.first_block];
  if (placement.places.empty() && !slots.empty()) {
    placement.places.resize(placement.kept);
    std::iota(placement.places.begin(), placement.places.end(), 0);
  }
  for (auto slot = slots.rbegin(); slot != slots.rend(); ++slot) {
    ++placement.held_out;
    const Index last = placement.fitted();
    std::swap(placement.places[*slot], placement.places[last]);
    kernels::with_type(precision_, [&]<class T>(T) {
      const kernels::Panel<T> panel = whole_block(index).panel<T>();
      for (Index i = 0; i < rows_; ++i) std::swap(*panel.at(i, *slot), *panel.at(i, last));
    });
  }
}

void Store::readmit() {
  for (Placement& placement : placements_) placement.held_out = 0;
}

}  // namespace orthant::samples
