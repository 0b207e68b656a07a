#pragma once

#include <functional>
#include <orthant/table.hpp>

namespace orthant::parallel {

class Ranks;

/// The calling thread's number in `for_each_index`; 0 outside it.
int this_thread();

/// This rank's share of the CPUs in its affinity mask: a CPU that n ranks may use counts 1/n.
/// OMP_NUM_THREADS caps it. Collective.
int default_threads(const Ranks& comm);

/// Calls `body(thread, i)` for each i below `count`, handed out in order as threads come free.
/// Rethrows the failure of the lowest i.
void for_each_index(int threads, Index count, const std::function<void(int, Index)>& body);

}  // namespace orthant::parallel
