#include "linalg/blas_threads.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <set>

namespace orthant::linalg {
namespace {

/// Which BLAS is behind libblas.so shows only when the program runs, so each is looked up by name.
struct Control {
  const char* getter;
  const char* setter;
};

constexpr std::array controls{Control{"openblas_get_num_threads", "openblas_set_num_threads"},
                              Control{"MKL_Get_Max_Threads", "MKL_Set_Num_Threads"},
                              Control{"bli_thread_get_num_threads", "bli_thread_set_num_threads"},
                              Control{"flexiblas_get_num_threads", "flexiblas_set_num_threads"}};
/// An OpenMP build of a BLAS changes this limit, and follows it. Each thread has its own.
constexpr Control openmp{"omp_get_max_threads", "omp_set_num_threads"};

std::mutex holders_mutex;
/// The living guards' wishes, and the settings before the first.
std::multiset<int> wishes;
std::array<int, controls.size()> earlier;

template <class Function>
Function* look_up(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

/// 0 for a library that is not loaded.
int threads_of(const Control& control) {
  auto* const get = look_up<int()>(control.getter);
  return get != nullptr ? get() : 0;
}

void set_threads(const Control& control, int threads) {
  // Setting it at all would wake OpenBLAS's idle threads. BLIS takes 64 bits, and the others 32.
  if (auto* const set = look_up<void(long)>(control.setter);
      set != nullptr && threads_of(control) != threads)
    set(threads);
}

}  // namespace

BlasThreads::BlasThreads(int threads) : threads_(threads), earlier_openmp_(threads_of(openmp)) {
  const std::lock_guard lock(holders_mutex);
  if (wishes.empty()) std::ranges::transform(controls, earlier.begin(), threads_of);
  wishes.insert(threads);
  for (const Control& control : controls) set_threads(control, threads);
  set_threads(openmp, threads);
}

BlasThreads::~BlasThreads() {
  const std::lock_guard lock(holders_mutex);
  wishes.erase(wishes.find(threads_));
  for (std::size_t i = 0; i < controls.size(); ++i)
    set_threads(controls[i], wishes.empty() ? earlier[i] : *wishes.begin());
  set_threads(openmp, earlier_openmp_);
}

void end_blas_threads() {
  set_threads(controls[0], 1);
  if (auto* const shut_down = look_up<int()>("blas_thread_shutdown_")) shut_down();
}

}  // namespace orthant::linalg
