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
  /// Of the samples to fit, and of those that are held out but may be readmitted.
  Index local_count() const;
  Index local_held_out() const;

  /// The samples to fit, and those with the held-out ones.
  kernels::Block block(Index index) const;
  kernels::Block whole_block(Index index) const;
  const Placement& placement(Index index) const { return placements_[index - share_.first_block]; }

  /// Records which samples a block keeps, and returns the room for them, to be filled and saved.
  kernels::Block place(Index index, Placement placement);
  void save(Index index, const kernels::Block& block) const;
  /// Declares that each block has been rewritten, where it lay, with fewer rows.
  void shrink_rows(Index rows) { rows_ = rows; }

  /// Moves some of a block's samples, by ascending slot, behind those to fit.
  void hold_out(Index index, const std::vector<Index>& slots);
  void readmit();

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

}  // namespace orthant::samples
