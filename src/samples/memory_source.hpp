#pragma once

#include "samples/source.hpp"

namespace orthant::samples {

/// Samples that the caller holds. They are viewed, not copied.
class MemorySource : public Source {
 public:
  /// All the samples, for one process.
  explicit MemorySource(const kernels::Rows& rows);
  /// This rank's part, in rank order. A block belongs to the rank that holds its first sample,
  /// which fetches the rest of it. Collective.
  MemorySource(const parallel::Communicator& comm, const kernels::Rows& rows);

  Index channels() const override { return rows_.channels; }
  const Share& share() const override { return share_; }
  kernels::Rows read(Index first, Index count, kernels::Buffer& buffer) const override;
  std::string name() const override { return "the samples"; }

 private:
  kernels::Rows rows_;
  Index first_held_ = 0;
  Share share_;
  kernels::Buffer fetched_;  ///< What follows `rows_` in the last block.
};

}  // namespace orthant::samples
