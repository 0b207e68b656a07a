#include "samples/subset.hpp"

#include "parallel/random.hpp"

namespace orthant::samples {
namespace {

/// Member j of the subset is stored sample j * stride + a random offset.
struct Draw {
  Index stride;
  Index members;
  std::uint64_t seed;

  Index sample(Index member) const {
    parallel::Random random(seed + stride, parallel::Random::Purpose::subset, member);
    return member * stride + static_cast<Index>(random.bits() % stride);
  }
  Index first_member_from(Index first_sample) const {
    const Index member = first_sample / stride;
    return std::min(sample(member) < first_sample ? member + 1 : member, members);
  }
};

/// Copies this rank's members, sample by sample.
template <class T>
void gather(int threads, const Store& store, const Draw& draw, Index first_sample, T* rows) {
  const Share& share = store.share();
  std::vector<Index> counts;
  for (Index index = share.first_block; index < share.end_block; ++index)
    counts.push_back(store.block(index).samples);
  const std::vector<Index> starts = boundaries(counts);
  const Index first_member = draw.first_member_from(first_sample);
  for_each_run(share, store.sample_bytes(), threads, [&](int /*thread*/, Run run) {
    for (Index index = run.first_block; index < run.end_block; ++index) {
      const kernels::Block block = store.block(index);
      const Index start = first_sample + starts[index - share.first_block];
      const Index end = draw.first_member_from(start + block.samples);
      for (Index member = draw.first_member_from(start); member < end; ++member) {
        const T* from = block.panel<T>().at(0, draw.sample(member) - start);
        T* to = rows + (member - first_member) * block.rows;
        for (Index i = 0; i < block.rows; ++i) to[i] = from[i * kernels::tile_samples];
      }
    }
  });
}

}  // namespace

Store draw_subset(const Team& team, const Store& store, Index stride, std::uint64_t seed) {
  const parallel::Communicator& comm = team.comm;
  const std::vector<Index> stored = boundaries(comm.all_gather(store.local_count()));
  const Draw draw{stride, stored.back() / stride, seed};
  const auto share_of = [&](int rank) {
    return Share::even(draw.members, store.rows(), rank, comm.size());
  };
  std::vector<Index> held;
  std::vector<Index> wanted;
  for (int rank = 0; rank <= comm.size(); ++rank) {
    held.push_back(draw.first_member_from(stored[rank]));
    wanted.push_back(share_of(rank).start(share_of(rank).first_block));
  }

  const Share share = share_of(comm.rank());
  kernels::Buffer sent;
  kernels::Buffer received;
  comm.fail_together([&] {
    sent.reserve((held[comm.rank() + 1] - held[comm.rank()]) * store.sample_bytes());
    received.reserve(share.local_samples() * store.sample_bytes());
    kernels::with_type(store.precision(), [&]<class T>(T) {
      gather(team.threads, store, draw, stored[comm.rank()], reinterpret_cast<T*>(sent.data()));
    });
  });
  comm.repartition(sent.data(), held, received.data(), wanted, store.sample_bytes());
  sent = {};

  const kernels::Rows rows{received.data(), store.precision(), store.rows(), share.local_samples()};
  return comm.all_or_none([&] {
    Store subset(share, store.rows(), store.precision());
    for_each_run(share, store.sample_bytes(), team.threads, [&](int /*thread*/, Run run) {
      for (Index index = run.first_block; index < run.end_block; ++index)
        kernels::to_tiles(rows.slice(share.start(index) - wanted[comm.rank()], share.length(index)),
                          subset.place(index, {share.length(index), {}}));
    });
    return subset;
  });
}

}  // namespace orthant::samples
