#include <algorithm>
#include <orthant/communicator.hpp>

#include "parallel/order_free_sum.hpp"

namespace orthant {

void Communicator::exchange(const void* rows, std::span<const Index> sent_counts, void* received,
                            std::span<const Index> /*received_counts*/,
                            std::size_t row_bytes) const {
  std::copy_n(static_cast<const std::byte*>(rows), sent_counts[0] * row_bytes,
              static_cast<std::byte*>(received));
}

void Communicator::merge_cells(const void* terms, void* sums, Index count) {
  using Cell = parallel::OrderFreeSum::Cell;
  static_assert(sizeof(Cell) == cell_bytes);
  for (Index i = 0; i < count; ++i)
    static_cast<Cell*>(sums)[i].merge(static_cast<const Cell*>(terms)[i]);
}

}  // namespace orthant
