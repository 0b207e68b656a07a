#include "linalg/blas_threads.hpp"

#include <dlfcn.h>

#include <array>

namespace orthant::linalg {
namespace {

/// Which BLAS is behind libblas.so shows only when the program runs, so each is looked up by name.
struct Control {
  const char* getter;
  const char* setter;
};

/// OpenMP's own limit comes last: an OpenMP build of a BLAS changes it, and follows it.
constexpr std::array controls{Control{"openblas_get_num_threads", "openblas_set_num_threads"},
                              Control{"MKL_Get_Max_Threads", "MKL_Set_Num_Threads"},
                              Control{"bli_thread_get_num_threads", "bli_thread_set_num_threads"},
                              Control{"flexiblas_get_num_threads", "flexiblas_set_num_threads"},
                              Control{"omp_get_max_threads", "omp_set_num_threads"}};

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

BlasThreads::BlasThreads(int threads) {
  for (const Control& control : controls) earlier_.push_back(threads_of(control));
  for (const Control& control : controls) set_threads(control, threads);
}

BlasThreads::~BlasThreads() {
  for (std::size_t i = 0; i < controls.size(); ++i) set_threads(controls[i], earlier_[i]);
}

void end_blas_threads() {
  set_threads(controls[0], 1);
  if (auto* const shut_down = look_up<int()>("blas_thread_shutdown_")) shut_down();
}

}  // namespace orthant::linalg
