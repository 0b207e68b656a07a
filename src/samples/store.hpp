#pragma once

#include <vector>

#include "kernels/block.hpp"
#include "samples/reader.hpp"
#include "samples/share.hpp"

namespace orthant::samples {

/// A rank's share of the samples, in blocks of tiles. Blocks go by their global index.
class Store {
 public:
  /// Has room for `rows` values per sample. Throws `std::bad_alloc`.
  Store(const Share& share, Index rows, Precision precision);

  const Share& share() const { return share_; }
  Index rows() const { return rows_; }
  Precision precision() const { return precision_; }
  Index sample_bytes() const { return rows_ * kernels::bytes_per_value(precision_); }
  /// Of the samples to fit.
  Index local_count() const;
  Index local_kept() const;

  /// The samples to fit, and those with the held-out ones.
  kernels::Block block(Index index) const;
  kernels::Block whole_block(Index index) const;
  const Placement& placement(Index index) const { return placements_[index - share_.first_block]; }
  /// Records which samples a block keeps, and returns the room for them.
  kernels::Block place(Index index, Placement placement);
  /// Moves some of a block's samples, by ascending slot, behind those to fit.
  void hold_out(Index index, const std::vector<Index>& slots);
  void readmit();
  /// Declares that each block has been rewritten, where it lay, with fewer rows.
  void shrink_rows(Index rows) { rows_ = rows; }

 private:
  Share share_;
  Index rows_;
  Precision precision_;
  Index block_bytes_;
  kernels::Buffer memory_;
  std::vector<Placement> placements_;
};

}  // namespace orthant::samples
