#include "samples/selections.hpp"

#include <numeric>

#include "base/random.hpp"
#include "parallel/threads.hpp"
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
      team.stop_if_asked();
      for (Index index = run.first_block; index < run.end_block; ++index) {
        const std::vector<Index> slots = slots_of(thread, index);
        choice[index - share.first_block].assign(slots.begin(), slots.end());
      }
    });
  });
  return choice;
}

Choice choose_by_rule(const Team& team, const Selection& from, const kernels::Rule& rule) {
  const Store& store = from.store();
  PerThread<kernels::Marker> markers(team.threads,
                                     [&] { return kernels::make_marker(rule, store.precision()); });
  return choose(team, store,
                [&](int thread, Index index) { return markers[thread](from.block(index)); });
}

Choice choose_all(const Team& team, const Selection& from) {
  return choose(team, from.store(), [&](int /*thread*/, Index index) {
    std::vector<Index> slots(from.count(index));
    std::iota(slots.begin(), slots.end(), 0);
    return slots;
  });
}

std::vector<Index> starts_of(const Choice& choice) {
  std::vector<Index> counts;
  for (const auto& slots : choice) counts.push_back(std::ssize(slots));
  return boundaries(counts);
}

/// Copies this rank's chosen samples from `first` to `end`, in its own numbering, row by row.
template <class T>
void copy_rows(const Team& team, const Store& store, const Choice& choice,
               const std::vector<Index>& starts, Index first, Index end, T* rows) {
  if (first == end) return;
  const Index first_block =
      std::upper_bound(starts.begin(), starts.end(), first) - starts.begin() - 1;
  const Index end_block = std::lower_bound(starts.begin(), starts.end(), end) - starts.begin();
  parallel::for_each_index(team.threads, end_block - first_block, [&](int /*thread*/, Index i) {
    const Index local = first_block + i;
    if (choice[local].empty()) return;
    const kernels::Panel<T> panel = store.block(store.share().first_block + local).panel<T>();
    for (Index n = std::max(first, starts[local]); n < std::min(end, starts[local + 1]); ++n) {
      const T* from = panel.at(0, choice[local][n - starts[local]]);
      T* to = rows + (n - first) * panel.rows;
      for (Index row = 0; row < panel.rows; ++row) to[row] = from[row * kernels::tile_samples];
    }
  });
}

/// Moves the chosen samples, which the ranks hold as in `held`, to the partition `wanted`. Each
/// rank takes `batch` at a time, so that the buffers stay small: `take(first, rows)` gets them.
void deliver(const Team& team, const Store& store, const Choice& choice,
             const std::vector<Index>& held, const std::vector<Index>& wanted, Index batch,
             const std::function<void(Index, const kernels::Rows&)>& take) {
  const std::vector<Index> starts = starts_of(choice);
  const int me = team.comm.rank();
  Index longest = 0;
  for (int r = 0; r < team.comm.size(); ++r) longest = std::max(longest, wanted[r + 1] - wanted[r]);
  kernels::Buffer sent;
  kernels::Buffer received;
  for (Index done = 0; done < longest; done += batch) {
    // What `sender` holds of the batch that `receiver` takes now.
    const auto piece = [&](int sender, int receiver) {
      const auto cut = [&](Index offset) {
        return std::clamp(std::min(wanted[receiver] + offset, wanted[receiver + 1]), held[sender],
                          held[sender + 1]) -
               held[sender];
      };
      return std::pair(cut(done), cut(done + batch));
    };
    std::vector<Index> to;
    std::vector<Index> here;
    for (int r = 0; r < team.comm.size(); ++r) {
      to.push_back(piece(me, r).second - piece(me, r).first);
      here.push_back(piece(r, me).second - piece(r, me).first);
    }
    const std::vector<Index> offsets = boundaries(to);
    const Index count = boundaries(here).back();
    team.comm.fail_together([&] {
      received.reserve(count * store.sample_bytes());
      kernels::with_type(store.precision(), [&]<class T>(T) {
        T* const rows = sent.reserve_for<T>(offsets.back() * store.rows());
        for (int r = 0; r < team.comm.size(); ++r)
          copy_rows(team, store, choice, starts, piece(me, r).first, piece(me, r).second,
                    rows + offsets[r] * store.rows());
      });
    });
    team.comm.exchange(sent.data(), to, received.data(), here, store.sample_bytes());
    team.comm.fail_together([&] {
      if (count > 0)
        take(wanted[me] + done, {received.data(), store.precision(), store.rows(), count});
    });
  }
}

std::vector<Index> holdings(const Team& team, const Choice& choice) {
  return boundaries(team.comm.all_gather(starts_of(choice).back()));
}

/// Keeps at most `most` of the chosen samples, evenly spread.
void thin_out(const Team& team, Choice& choice, Index most) {
  const std::vector<Index> held = holdings(team, choice);
  if (held.back() <= most) return;
  Index number = held[team.comm.rank()];
  for (std::vector<std::uint16_t>& slots : choice) {
    std::vector<std::uint16_t> kept;
    for (const std::uint16_t slot : slots)
      if (number++ * most % held.back() < most) kept.push_back(slot);
    slots = std::move(kept);
  }
}

/// Adds a block's chosen samples, folded, to their rows.
void fold_rows(const kernels::Block& block, const std::vector<std::uint16_t>& slots,
               const Fold& fold, double* rows) {
  kernels::with_type(block.precision, [&]<class T>(T) {
    const kernels::Panel<T> panel = block.panel<T>();
    for (Index j = 0; j < panel.rows; ++j) {
      double* const column = rows + j % fold.width;
      for (Index n = 0; n < std::ssize(slots); ++n)
        column[n * fold.width] += fold.weights(j) * *panel.at(j, slots[n]);
    }
  });
}

Store copy_chosen(const Team& team, const Store& store, const Choice& choice,
                  const std::vector<Index>& held) {
  const auto share_of = [&](int rank) {
    return Share::even(held.back(), store.rows(), rank, team.comm.size());
  };
  std::vector<Index> wanted;
  for (int rank = 0; rank <= team.comm.size(); ++rank)
    wanted.push_back(share_of(rank).start(share_of(rank).first_block));
  const Share share = share_of(team.comm.rank());
  Store copy = team.comm.all_or_none([&] {
    return Store(share, store.rows(), store.precision(), team.storage,
                 team.storage.memory_bytes / 5);
  });
  const Index blocks = std::max<Index>(1, (4 << 20) / (share.block_samples * store.sample_bytes()));
  deliver(team, store, choice, held, wanted, blocks * share.block_samples,
          [&](Index first, const kernels::Rows& rows) {
            const Index count = ceil_div(rows.samples, share.block_samples);
            parallel::for_each_index(team.threads, count, [&](int /*thread*/, Index i) {
              const Index index = first / share.block_samples + i;
              const kernels::Block room = copy.place(index, Placement(share.length(index)));
              kernels::to_tiles(rows.slice(i * share.block_samples, room.samples), room);
              copy.save(index, room);
            });
          });
  return copy;
}

}  // namespace

Store draw_subset(const Team& team, const Selection& from, Index stride, std::uint64_t seed,
                  Index length) {
  const Store& store = from.store();
  const Share& share = store.share();
  std::vector<Index> counts;
  for (Index index = share.first_block; index < share.end_block; ++index)
    counts.push_back(from.count(index));
  const std::vector<Index> starts = boundaries(counts);
  const std::vector<Index> ranks = boundaries(team.comm.all_gather(starts.back()));
  const Index stretch = stride * length;
  const Index members = ranks.back() / stretch;
  const Choice choice = choose(team, store, [&](int /*thread*/, Index index) {
    const Index first = ranks[team.comm.rank()] + starts[index - share.first_block];
    const Index count = counts[index - share.first_block];
    std::vector<Index> slots;
    for (Index member = first / stretch; member < members && member * stretch < first + count;
         ++member) {
      Random random(seed + stride, Random::Purpose::subset, member);
      const Index start =
          member * stretch + static_cast<Index>(random.bits() % stride) * length - first;
      for (Index slot = std::max<Index>(start, 0); slot < std::min(start + length, count); ++slot)
        slots.push_back(slot);
    }
    return slots;
  });
  return copy_chosen(team, store, choice, holdings(team, choice));
}

std::optional<Store> pick(const Team& team, const Selection& from, const kernels::Rule& rule,
                          Index most) {
  const Choice choice = choose_by_rule(team, from, rule);
  const std::vector<Index> held = holdings(team, choice);
  if (held.back() == 0 || held.back() > most) return std::nullopt;
  return copy_chosen(team, from.store(), choice, held);
}

Selection select_without(const Team& team, Store& store, const Selection& from,
                         const kernels::Rule& rule) {
  const Choice choice = choose_by_rule(team, from, rule);
  Selection rest = from;
  team.comm.fail_together([&] {
    for (Index i = 0; i < std::ssize(choice); ++i) {
      const Index index = store.share().first_block + i;
      store.move_back(index, from.count(index), choice[i]);
      rest.shorten(index, std::ssize(choice[i]));
    }
  });
  return rest;
}

Table gather_on_root(const Team& team, const Selection& from) {
  const Store& store = from.store();
  const Choice everything = choose_all(team, from);
  const std::vector<Index> held = holdings(team, everything);
  std::vector<Index> wanted(held.size(), held.back());
  wanted[0] = 0;
  Table table{0, store.rows(), {}};
  deliver(
      team, store, everything, held, wanted, held.back(),
      [&](Index /*first*/, const kernels::Rows& rows) {
        kernels::with_type(store.precision(), [&]<class T>(T) {
          const auto* values = static_cast<const T*>(rows.data);
          table = {rows.samples, rows.channels, {values, values + rows.samples * rows.channels}};
        });
      });
  return table;
}

Table gather_on_root(const Team& team, const Selection& from, const Fold& fold, Index most,
                     const std::optional<kernels::Rule>& rule) {
  const Store& store = from.store();
  Choice choice = rule ? choose_by_rule(team, from, *rule) : choose_all(team, from);
  thin_out(team, choice, most);
  const std::vector<Index> starts = starts_of(choice);
  std::vector<double> own(starts.back() * fold.width);
  team.comm.fail_together([&] {
    parallel::for_each_index(team.threads, std::ssize(choice), [&](int /*thread*/, Index i) {
      if (!choice[i].empty())
        fold_rows(store.block(store.share().first_block + i), choice[i], fold,
                  &own[starts[i] * fold.width]);
    });
  });
  const std::vector<Index> held = holdings(team, choice);
  std::vector<Index> wanted(held.size(), held.back());
  wanted[0] = 0;
  const Index count = team.comm.is_root() ? held.back() : 0;
  Table table{count, fold.width, std::vector<double>(count * fold.width)};
  team.comm.repartition(own.data(), held, table.values.data(), wanted, fold.width * sizeof(double));
  return table;
}

}  // namespace orthant::samples
