#pragma once

#include <memory>
#include <vector>

#include "kernels/block.hpp"
#include "samples/reader.hpp"
#include "samples/scratch.hpp"
#include "samples/share.hpp"

namespace orthant::samples {

/// A rank's share of the samples, in blocks of tiles. Blocks go by their global index.
///
/// The first blocks stay in memory, and those that do not fit go to a scratch file. A view of such
/// a block is valid until its thread asks the same store for another.
class Store {
 public:
  /// Has room for `rows` values per sample, of which `memory_bytes` at most are in memory.
  Store(const Share& share, Index rows, Precision precision, const Storage& storage = {},
        Index memory_bytes = std::numeric_limits<Index>::max());

  const Share& share() const { return share_; }
  Index rows() const { return rows_; }
  Precision precision() const { return precision_; }
  Index sample_bytes() const { return rows_ * kernels::bytes_per_value(precision_); }
  bool spills() const { return scratch_ != nullptr; }

  /// All the samples that it keeps.
  kernels::Block block(Index index) const;
  const Placement& placement(Index index) const { return placements_[index - share_.first_block]; }

  /// Records which samples a block keeps, and returns the room for them, to be filled and saved.
  kernels::Block place(Index index, Placement placement);
  void save(Index index, const kernels::Block& block) const;
  /// Declares that each block has been rewritten, where it lay, with fewer rows.
  void shrink_rows(Index rows) { rows_ = rows; }

  /// Moves some of a block's first `count` samples, by ascending slot, behind the rest of those.
  void move_back(Index index, Index count, const std::vector<std::uint16_t>& slots);
  void set_fitted(Index index, Index count) {
    placements_[index - share_.first_block].fitted = count;
  }

 private:
  /// In the scratch file; negative for a block in memory.
  Index position(Index index) const { return (index - first_spilled_) * block_bytes_; }
  kernels::Block room(Index index) const;

  Share share_;
  Index rows_;
  Precision precision_;
  Index block_bytes_;
  Index first_spilled_;
  kernels::Buffer memory_;
  std::unique_ptr<ScratchFile> scratch_;
  mutable std::vector<kernels::Buffer> thread_rooms_;
  std::vector<Placement> placements_;
};

/// A rank's part of some stored samples: the first few of each block.
class Selection {
 public:
  explicit Selection(const Store& store, Index Placement::*end = &Placement::fitted);

  const Store& store() const { return *store_; }
  Index count(Index index) const { return counts_[index - store_->share().first_block]; }
  /// Of the whole share.
  Index count() const;
  kernels::Block block(Index index) const;
  void shorten(Index index, Index by) { counts_[index - store_->share().first_block] -= by; }

 private:
  const Store* store_;
  std::vector<Index> counts_;
};

}  // namespace orthant::samples
