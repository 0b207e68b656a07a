#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <orthant/communicator.hpp>
#include <span>
#include <vector>

#include "base/archive.hpp"
#include "base/timer.hpp"
#include "parallel/order_free_sum.hpp"

namespace orthant::parallel {

/// What the library does with a communicator: it sends values of any type, agrees on failures, and
/// books its time. Everything but the accessors and the timing is collective.
class Ranks {
 public:
  explicit Ranks(const Communicator& comm) : comm_(comm), rank_(comm.rank()), size_(comm.size()) {}
  explicit Ranks(const Communicator&& comm) = delete;
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }
  const Communicator& communicator() const { return comm_; }
  /// Books this rank's time to an activity while the scope lives. Local.
  Timer::Scope spend(Activity activity) const { return {timer_, activity}; }
  double seconds_on(Activity activity) const { return timer_.seconds(activity); }
  Index collectives() const { return timer_.scopes(Activity::reduction); }
  /// The ranks that share this one's memory. Only the first call is collective.
  const Communicator& node() const { return *(node_ ? node_ : node_ = comm_.node()); }

  void sum(OrderFreeSum& sums) const;
  void sum(std::span<Index> values) const;
  void min(std::span<Index> values) const;
  /// Every rank's value, in rank order.
  std::vector<Index> all_gather(Index value) const;

  /// Moves rows of `row_bytes` between two contiguous partitions of the same sequence.
  /// Rank r holds rows from[r] to from[r + 1] in `rows`, and gets rows to[r] to to[r + 1].
  void repartition(const void* rows, std::span<const Index> from, void* received,
                   std::span<const Index> to, std::size_t row_bytes) const;

  /// Sends rank r the next sent_counts[r] rows of `rows`, and receives likewise.
  void exchange(const void* rows, std::span<const Index> sent_counts, void* received,
                std::span<const Index> received_counts, std::size_t row_bytes) const;

  template <class T>
  void broadcast(T& value, int sender = 0) const {
    if (size_ > 1) broadcast_listed([&](Archive& archive) { archive(value); }, sender);
  }

  /// If `body` throws on any rank, all ranks throw the lowest such rank's message, as an `Error`.
  /// The body makes no collective call.
  void fail_together(const std::function<void()>& body) const;

  /// The same, returning each rank's own value.
  template <class Body>
  auto all_or_none(const Body& body) const {
    std::optional<decltype(body())> value;
    fail_together([&] { value.emplace(body()); });
    return std::move(*value);
  }

  /// Runs `body` on the root, and gives every rank its value or its failure.
  template <class Body>
  auto on_root(const Body& body) const {
    if constexpr (std::is_void_v<decltype(body())>) {
      fail_together([&] {
        if (is_root()) body();
      });
    } else {
      decltype(body()) value{};
      fail_together([&] {
        if (is_root()) value = body();
      });
      broadcast(value);
      return value;
    }
  }

 private:
  void broadcast_listed(const Archive::List& list, int sender) const;

  const Communicator& comm_;
  int rank_;
  int size_;
  mutable std::unique_ptr<Communicator> node_;
  mutable Timer timer_;
};

}  // namespace orthant::parallel
