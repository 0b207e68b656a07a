#pragma once

#include <cstdint>
#include <vector>

#include "kernels/transfer.hpp"
#include "samples/source.hpp"

namespace orthant::samples {

/// Which of a block's samples get sources, in their stored order.
struct Placement {
  Index kept;
  /// The first of the kept ones, which the user lets into the fit.
  Index eligible;
  /// The first of those. The others are held out, as suspect.
  Index fitted;
  /// Each kept sample's place in the block; empty when all are kept, in order.
  std::vector<std::uint16_t> places;

  explicit Placement(Index samples = 0) : kept(samples), eligible(samples), fitted(samples) {}
  Index place(Index slot) const { return places.empty() ? slot : places[slot]; }
};

/// A block's raw samples without the masked and invalid ones.
struct CleanBlock {
  kernels::Rows rows;
  Placement placement;
};

/// Reads a source block by block, for one thread. A sample is invalid if it has a NaN or an
/// infinity in a channel that counts, which is one whose scale is not zero.
class Reader {
 public:
  Reader(const Source& source, const kernels::Scaling& scaling);

  void load(Run run);
  /// A block of the loaded run; valid until the next call.
  /// @param earlier An earlier read's placement, to be kept if it holds samples out.
  CleanBlock block(Index index, const Placement* earlier = nullptr);

  /// Per channel, over the blocks seen: the values that were not finite, and the first's sample.
  const std::vector<Index>& bad_counts() const { return bad_counts_; }
  const std::vector<Index>& first_bad() const { return first_bad_; }
  Index masked() const { return masked_; }

 private:
  bool is_valid(const kernels::Rows& sample, Index number);
  Placement arrange(const kernels::Rows& raw, Index first, bool is_finite);

  const Source& source_;
  const kernels::Scaling& scaling_;
  kernels::Buffer run_buffer_;
  kernels::Buffer clean_buffer_;
  std::vector<Role> roles_;
  Index masked_ = 0;
  kernels::Rows run_;
  Index run_start_ = 0;
  std::vector<Index> bad_counts_;
  std::vector<Index> first_bad_;
};

}  // namespace orthant::samples
