#pragma once

#include <cstddef>
#include <memory>
#include <orthant/error.hpp>
#include <orthant/table.hpp>
#include <span>

namespace orthant {

/// The processes that share a job, and the few ways in which they talk. This class is one process
/// alone; `MpiCommunicator`, or a subclass of your own, joins several.
///
/// All but `rank` and `size` is collective, and is called by one thread only.
class ORTHANT_API Communicator {
 public:
  virtual ~Communicator() = default;

  virtual int rank() const { return 0; }
  virtual int size() const { return 1; }
  /// The ranks that share this one's memory.
  virtual std::unique_ptr<Communicator> node() const { return std::make_unique<Communicator>(); }

  // Each of these leaves its result in every rank's argument.
  virtual void sum(std::span<Index> /*values*/) const {}
  virtual void min(std::span<Index> /*values*/) const {}
  /// Reduces cells of `cell_bytes` by `merge_cells`, in any order.
  virtual void merge(std::span<std::byte> /*cells*/) const {}
  virtual void broadcast(std::span<std::byte> /*bytes*/, int /*sender*/) const {}

  /// Sends rank r the next sent_counts[r] rows of `rows`, and receives likewise.
  virtual void exchange(const void* rows, std::span<const Index> sent_counts, void* received,
                        std::span<const Index> received_counts, std::size_t row_bytes) const;

 protected:
  /// A cell is a sum whose bits do not depend on the order of its terms.
  static constexpr std::size_t cell_bytes = 32;
  static void merge_cells(const void* terms, void* sums, Index count);
};

}  // namespace orthant
