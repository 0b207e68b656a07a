#pragma once

#include "parallel/ranks.hpp"
#include "samples/source.hpp"

namespace orthant::samples {

/// The ranks' own samples, in rank order, as one source. A block belongs to the rank that holds its
/// first sample, which fetches the rest of it.
class SpreadSource : public Source {
 public:
  /// Collective.
  /// @param own All of this rank's samples; there may be none.
  SpreadSource(const parallel::Ranks& comm, const Source& own);
  /// Comes before any reading. Collective.
  void fetch();

  Index channels() const override { return own_.channels(); }
  const Share& share() const override { return share_; }
  kernels::Rows read(Index first, Index count, kernels::Buffer& buffer) const override;
  std::vector<Role> roles(Index first, Index count) const override;
  std::vector<Index> unwanted_channels() const override { return own_.unwanted_channels(); }
  std::string name() const override { return name_; }
  std::vector<std::string> notes() const override { return own_.notes(); }

  /// Calls `emit` with a sink, and hands all that it gets on to `sink` of the rank that holds those
  /// samples, in that rank's own count. Collective; `emit` itself may be too.
  void return_outputs(Index width, Precision precision,
                      const std::function<void(const Sink&)>& emit, const Sink& sink) const;

 private:
  /// How many of some samples this rank holds itself.
  Index own_count(Index first, Index count) const;

  const parallel::Ranks& comm_;
  const Source& own_;
  std::string name_;
  Index first_held_ = 0;
  Index end_held_ = 0;
  Share share_;
  /// The samples that change ranks, as the senders and as the receivers have them.
  std::vector<Index> sent_;
  std::vector<Index> fetched_;
  /// What follows the own samples in the last block.
  std::vector<double> fetched_values_;
  std::vector<Role> fetched_roles_;
};

}  // namespace orthant::samples
