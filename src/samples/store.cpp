#include "samples/store.hpp"

#include <numeric>

#include "parallel/threads.hpp"

namespace orthant::samples {

Store::Store(const Share& share, Index rows, Precision precision, const Storage& storage,
             Index memory_bytes)
    : share_(share),
      rows_(rows),
      precision_(precision),
      block_bytes_(share.block_samples * sample_bytes()),
      first_spilled_(share.end_block) {
  Index bytes = kernels::whole_tiles(share.local_samples()) * sample_bytes();
  if (bytes > memory_bytes) {
    first_spilled_ = share.first_block + memory_bytes / block_bytes_;
    bytes = (first_spilled_ - share.first_block) * block_bytes_;
    scratch_ = std::make_unique<ScratchFile>(storage);
    thread_rooms_.resize(most_threads);
  }
  memory_.reserve(bytes);
  placements_.resize(share.blocks());
}

kernels::Block Store::room(Index index) const {
  std::byte* const data = position(index) < 0
                              ? memory_.data() + (index - share_.first_block) * block_bytes_
                              : thread_rooms_[parallel::this_thread()].reserve(block_bytes_);
  return {data, precision_, rows_, placement(index).kept};
}

kernels::Block Store::block(Index index) const {
  const kernels::Block view = room(index);
  if (position(index) >= 0) scratch_->read(position(index), view.data, view.bytes());
  return view;
}

kernels::Block Store::place(Index index, Placement placement) {
  placements_[index - share_.first_block] = std::move(placement);
  return room(index);
}

void Store::save(Index index, const kernels::Block& block) const {
  if (position(index) >= 0) scratch_->write(position(index), block.data, block.bytes());
}

void Store::move_back(Index index, Index count, const std::vector<std::uint16_t>& slots) {
  if (slots.empty()) return;
  Placement& placement = placements_[index - share_.first_block];
  if (placement.places.empty()) {
    placement.places.resize(placement.kept);
    std::iota(placement.places.begin(), placement.places.end(), 0);
  }
  const kernels::Block whole = block(index);
  for (auto slot = slots.rbegin(); slot != slots.rend(); ++slot) {
    const Index last = --count;
    std::swap(placement.places[*slot], placement.places[last]);
    kernels::with_type(precision_, [&]<class T>(T) {
      const kernels::Panel<T> panel = whole.panel<T>();
      for (Index i = 0; i < rows_; ++i) std::swap(*panel.at(i, *slot), *panel.at(i, last));
    });
  }
  save(index, whole);
}

Selection::Selection(const Store& store, Index Placement::*end) : store_(&store) {
  for (Index index = store.share().first_block; index < store.share().end_block; ++index)
    counts_.push_back(store.placement(index).*end);
}

Index Selection::count() const { return std::accumulate(counts_.begin(), counts_.end(), Index{0}); }

kernels::Block Selection::block(Index index) const {
  kernels::Block selected = store_->block(index);
  selected.samples = count(index);
  return selected;
}

}  // namespace orthant::samples
