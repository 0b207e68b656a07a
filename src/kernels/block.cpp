#include "kernels/block.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <new>

namespace orthant::kernels {

void Buffer::Free::operator()(std::byte* memory) const { std::free(memory); }

std::byte* Buffer::reserve(Index bytes) {
  if (bytes <= capacity_) return data();
  constexpr Index cache_line = 64;
  constexpr Index huge_page = 2 << 20;
  const Index alignment = bytes >= 2 * huge_page ? huge_page : cache_line;
  const Index capacity = ceil_div(bytes, alignment) * alignment;
  *this = {};
  memory_.reset(static_cast<std::byte*>(std::aligned_alloc(alignment, capacity)));
  if (!memory_) throw std::bad_alloc();
  // Faulting in small pages costs more than reading the data into them.
  if (alignment == huge_page) madvise(data(), capacity, MADV_HUGEPAGE);
  capacity_ = capacity;
  return data();
}

}  // namespace orthant::kernels
