#pragma once

#include <mpi.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "parallel/archive.hpp"
#include "parallel/order_free_sum.hpp"
#include "parallel/timer.hpp"

namespace orthant::parallel {

/// Owns a duplicate of an MPI communicator. Everything but the accessors and the timing is
/// collective.
class Communicator {
 public:
  explicit Communicator(MPI_Comm comm);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }
  MPI_Comm native() const { return comm_; }
  /// Books this rank's time to an activity while the scope lives. Local.
  Timer::Scope spend(Activity activity) const { return {timer_, activity}; }
  double seconds_on(Activity activity) const { return timer_.seconds(activity); }
  Index collectives() const { return timer_.scopes(Activity::reduction); }
  /// The ranks that share this one's memory.
  Communicator node() const;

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
    if (size_ == 1) return;
    Archive packer;
    if (rank_ == sender) packer(value);
    std::vector<std::byte> message = std::move(packer).message();
    broadcast_bytes(message, sender);
    if (rank_ != sender) Archive(std::move(message))(value);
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
  struct Adopt {};
  Communicator(Adopt /*tag*/, MPI_Comm comm);
  void broadcast_bytes(std::vector<std::byte>& message, int sender) const;

  MPI_Comm comm_ = MPI_COMM_NULL;
  MPI_Datatype cell_type_ = MPI_DATATYPE_NULL;
  MPI_Op merge_cells_ = MPI_OP_NULL;
  int rank_ = 0;
  int size_ = 1;
  mutable Timer timer_;
};

}  // namespace orthant::parallel
