#include "parallel/threads.hpp"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <orthant/options.hpp>
#include <vector>

#include "base/environment.hpp"
#include "parallel/ranks.hpp"

namespace orthant::parallel {
namespace {

// Not OpenMP's own number: a caller may be inside a parallel region of its own.
thread_local int thread_number = 0;

/// 1 for each CPU that this process may use.
std::vector<Index> usable_cpus() {
  std::vector<Index> usable(CPU_SETSIZE);
  cpu_set_t mask;
  CPU_ZERO(&mask);
  sched_getaffinity(0, sizeof mask, &mask);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) usable[cpu] = CPU_ISSET(cpu, &mask) ? 1 : 0;
  // Under OMP_PROC_BIND this thread is pinned already, and the places hold the process's mask.
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> cpus(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cpus.data());
    for (const int cpu : cpus) usable[cpu % CPU_SETSIZE] = 1;
  }
  return usable;
}

}  // namespace

int this_thread() { return thread_number; }

int default_threads(const Ranks& comm) {
  const std::vector<Index> usable = usable_cpus();
  std::vector<Index> users = usable;
  comm.node().sum(users);
  double share = 1e-6;  // so that three thirds make one
  for (std::size_t cpu = 0; cpu < usable.size(); ++cpu)
    if (usable[cpu] != 0) share += 1.0 / static_cast<double>(users[cpu]);
  // Not OpenMP's current limit: holding an OpenMP build of the BLAS to one thread lowers that too.
  const Index cap = number_in_environment("OMP_NUM_THREADS");
  return std::clamp<Index>(static_cast<Index>(share), 1,
                           cap > 0 ? std::min<Index>(cap, most_threads) : most_threads);
}

void for_each_index(int threads, Index count, const std::function<void(int, Index)>& body) {
  std::atomic<Index> next = 0;
  std::mutex failure_mutex;
  std::exception_ptr failure;
  Index failed_at = count;
  const int outer_number = thread_number;  // an array's reader may call the library
#pragma omp parallel num_threads(threads) if (threads > 1 && count > 1)
  for (Index i = next++; i < count; i = next++) {
    try {
      thread_number = omp_get_thread_num();
      body(thread_number, i);
    } catch (...) {
      next = count;
      const std::lock_guard lock(failure_mutex);
      if (i < failed_at) {
        failed_at = i;
        failure = std::current_exception();
      }
    }
  }
  thread_number = outer_number;
  if (failure) std::rethrow_exception(failure);
}

}  // namespace orthant::parallel
