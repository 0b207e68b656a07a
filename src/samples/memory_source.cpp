#include "samples/memory_source.hpp"

#include <algorithm>

namespace orthant::samples {

MemorySource::MemorySource(const kernels::Rows& rows)
    : rows_(rows), share_(Share::even(rows.samples, rows.channels, 0, 1)) {}

MemorySource::MemorySource(const parallel::Communicator& comm, const kernels::Rows& rows)
    : rows_(rows) {
  const std::vector<Index> held = boundaries(comm.all_gather(rows.samples));
  first_held_ = held[comm.rank()];
  const Index end_held = first_held_ + rows.samples;
  share_ = Share::even(held.back(), rows.channels, 0, 1);
  share_.first_block = kernels::ceil_div(first_held_, share_.block_samples);
  share_.end_block = kernels::ceil_div(end_held, share_.block_samples);

  const Index to_send = std::min(share_.start(share_.first_block), end_held) - first_held_;
  const Index to_fetch = share_.blocks() > 0 ? share_.start(share_.end_block) - end_held : 0;
  const std::vector<Index> sent = boundaries(comm.all_gather(to_send));
  const std::vector<Index> fetched = boundaries(comm.all_gather(to_fetch));
  comm.repartition(rows.data, sent, fetched_.reserve(to_fetch * rows.sample_bytes()), fetched,
                   rows.sample_bytes());
}

kernels::Rows MemorySource::read(Index first, Index count, kernels::Buffer& buffer) const {
  const Index local = first - first_held_;
  if (local + count <= rows_.samples) return rows_.slice(local, count);
  const Index bytes = rows_.sample_bytes();
  const Index own = rows_.samples - local;
  std::byte* joined = buffer.reserve(count * bytes);
  std::copy_n(static_cast<const std::byte*>(rows_.slice(local, own).data), own * bytes, joined);
  std::copy_n(fetched_.data(), (count - own) * bytes, joined + own * bytes);
  return {joined, rows_.precision, rows_.channels, count};
}

}  // namespace orthant::samples
