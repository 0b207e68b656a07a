#pragma once

#include "parallel/order_free_sum.hpp"
#include "samples/projection.hpp"
#include "samples/store.hpp"

namespace orthant::samples {

/// Some columns of each sample's outputs. It refers to all that it was made from.
struct Columns {
  /// Gives the blocks of a run, in their order, to one thread.
  using Fetch = std::function<std::pair<kernels::Block, Placement>(Run, Index block)>;

  Columns(const Store& store, const kernels::Readout& outputs);
  /// From raw samples, holding only a few blocks at a time.
  Columns(const Source& source, const Projection& projection, Precision working,
          const kernels::Readout& outputs);

  const Share* share;
  Index sample_bytes;
  Precision precision;
  std::function<Fetch()> make_fetch;
  const kernels::Readout* readout;
};

/// Sends this rank's rows, with the parts side by side, to `sink`. Returns this rank's totals of
/// what the last part's readout sums. Local.
parallel::OrderFreeSum emit(const Team& team, const std::vector<Columns>& parts,
                            Precision precision, const Sink& sink);

/// Keeps what each thread has read last, so that several readers of it decode it only once.
class RecordedSource : public SourceView {
 public:
  RecordedSource(const Source& source, int threads) : SourceView(source), reads_(threads) {}

  kernels::Rows read(Index first, Index count, kernels::Buffer& buffer) const override;
  std::vector<Index> unwanted_channels() const override { return viewed().unwanted_channels(); }
  const kernels::Rows& last_read() const;

 private:
  struct Read {
    Index first = -1;
    kernels::Buffer buffer;
    kernels::Rows rows;
  };
  mutable std::vector<Read> reads_;
};

}  // namespace orthant::samples
