#include "samples/selections.hpp"

#include <numeric>

#include "parallel/random.hpp"
#include "samples/pass.hpp"

namespace orthant::samples {
namespace {

/// The chosen slots of each of a rank's blocks.
using Choice = std::vector<std::vector<std::uint16_t>>;

/// @param slots_of Takes a thread and a block's index.
template <class SlotsOf>
Choice choose(const Team& team, const Store& store, const SlotsOf& slots_of) {
  const Share& share = store.share();
  Choice choice(share.blocks());
  team.comm.fail_together([&] {
    for_each_run(share, store.sample_bytes(), team.threads, [&](int thread, Run run) {
      for (Index index = run.first_block; index < run.end_block; ++index) {
        const std::vector<Index> slots = slots_of(thread, index);
        choice[index - share.first_block].assign(slots.begin(), slots.end());
      }
    });
  });
  return choice;
}

Choice choose_by_rule(const Team& team, const Store& store, const kernels::Rule& rule) {
  PerThread<kernels::Marker> markers(team.threads,
                                     [&] { return kernels::make_marker(rule, store.precision()); });
  return choose(team, store,
                [&](int thread, Index index) { return markers[thread](store.block(index)); });
}

std::vector<Index> starts_of(const Choice& choice) {
  std::vector<Index> counts;
  for (const auto& slots : choice) counts.push_back(std::ssize(slots));
  return boundaries(counts);
}

/// Moves the chosen samples, which the ranks hold as in `held`, to the partition `wanted`.
kernels::Buffer exchange(const Team& team, const Store& store, const Choice& choice,
                         const std::vector<Index>& held, const std::vector<Index>& wanted) {
  const std::vector<Index> starts = starts_of(choice);
  const Share& share = store.share();
  kernels::Buffer sent;
  kernels::Buffer received;
  team.comm.fail_together([&] {
    sent.reserve(starts.back() * store.sample_bytes());
    received.reserve((wanted[team.comm.rank() + 1] - wanted[team.comm.rank()]) *
                     store.sample_bytes());
    kernels::with_type(store.precision(), [&]<class T>(T) {
      for_each_run(share, store.sample_bytes(), team.threads, [&](int /*thread*/, Run run) {
        for (Index index = run.first_block; index < run.end_block; ++index) {
          const kernels::Panel<T> panel = store.block(index).panel<T>();
          T* to =
              reinterpret_cast<T*>(sent.data()) + starts[index - share.first_block] * panel.rows;
          for (const Index slot : choice[index - share.first_block]) {
            const T* from = panel.at(0, slot);
            for (Index i = 0; i < panel.rows; ++i) *to++ = from[i * kernels::tile_samples];
          }
        }
      });
    });
  });
  if (held == wanted) return sent;
  team.comm.repartition(sent.data(), held, received.data(), wanted, store.sample_bytes());
  return received;
}

std::vector<Index> holdings(const Team& team, const Choice& choice) {
  return boundaries(team.comm.all_gather(starts_of(choice).back()));
}

Store copy_chosen(const Team& team, const Store& store, const Choice& choice,
                  const std::vector<Index>& held) {
  const auto share_of = [&](int rank) {
    return Share::even(held.back(), store.rows(), rank, team.comm.size());
  };
  std::vector<Index> wanted;
  for (int rank = 0; rank <= team.comm.size(); ++rank)
    wanted.push_back(share_of(rank).start(share_of(rank).first_block));
  const kernels::Buffer buffer = exchange(team, store, choice, held, wanted);
  const Share share = share_of(team.comm.rank());
  const kernels::Rows rows{buffer.data(), store.precision(), store.rows(), share.local_samples()};
  return team.comm.all_or_none([&] {
    Store copy(share, store.rows(), store.precision());
    for_each_run(share, store.sample_bytes(), team.threads, [&](int /*thread*/, Run run) {
      for (Index index = run.first_block; index < run.end_block; ++index)
        kernels::to_tiles(
            rows.slice(share.start(index) - wanted[team.comm.rank()], share.length(index)),
            copy.place(index, {share.length(index)}));
    });
    return copy;
  });
}

}  // namespace

Store draw_subset(const Team& team, const Store& store, Index stride, std::uint64_t seed) {
  const Share& share = store.share();
  std::vector<Index> counts;
  for (Index index = share.first_block; index < share.end_block; ++index)
    counts.push_back(store.placement(index).fitted());
  const std::vector<Index> starts = boundaries(counts);
  const std::vector<Index> ranks = boundaries(team.comm.all_gather(starts.back()));
  const Index members = ranks.back() / stride;
  const Choice choice = choose(team, store, [&](int /*thread*/, Index index) {
    const Index first = ranks[team.comm.rank()] + starts[index - share.first_block];
    const Index count = counts[index - share.first_block];
    std::vector<Index> slots;
    for (Index member = first / stride; member < members && member * stride < first + count;
         ++member) {
      parallel::Random random(seed + stride, parallel::Random::Purpose::subset, member);
      const Index slot = member * stride + static_cast<Index>(random.bits() % stride) - first;
      if (slot >= 0 && slot < count) slots.push_back(slot);
    }
    return slots;
  });
  return copy_chosen(team, store, choice, holdings(team, choice));
}

std::optional<Store> pick(const Team& team, const Store& store, const kernels::Rule& rule,
                          Index most) {
  const Choice choice = choose_by_rule(team, store, rule);
  const std::vector<Index> held = holdings(team, choice);
  if (held.back() == 0 || held.back() > most) return std::nullopt;
  return copy_chosen(team, store, choice, held);
}

void hold_out(const Team& team, Store& store, const kernels::Rule& rule) {
  const Choice choice = choose_by_rule(team, store, rule);
  team.comm.fail_together([&] {
    for (Index i = 0; i < std::ssize(choice); ++i)
      store.hold_out(store.share().first_block + i, {choice[i].begin(), choice[i].end()});
  });
}

Table gather_on_root(const Team& team, const Store& store) {
  const Choice everything = choose(team, store, [&](int /*thread*/, Index index) {
    std::vector<Index> slots(store.placement(index).fitted());
    std::iota(slots.begin(), slots.end(), 0);
    return slots;
  });
  const std::vector<Index> held = holdings(team, everything);
  std::vector<Index> wanted(held.size(), held.back());
  wanted[0] = 0;
  const kernels::Buffer buffer = exchange(team, store, everything, held, wanted);
  if (!team.comm.is_root()) return {};
  return kernels::with_type(store.precision(), [&]<class T>(T) {
    const auto* values = reinterpret_cast<const T*>(buffer.data());
    return Table{held.back(), store.rows(), {values, values + held.back() * store.rows()}};
  });
}

}  // namespace orthant::samples
