#pragma once

namespace orthant::linalg {

/// Sets the BLAS's threads while it lives. One is usual: ranks and blocks are the parallelism, and
/// a threaded BLAS would make the bits depend on the number of CPUs. Several may live at once, on
/// any threads; the last to end restores the setting.
class BlasThreads {
 public:
  explicit BlasThreads(int threads);
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;
  ~BlasThreads();

 private:
  int threads_;
  int earlier_openmp_;
};

/// For good: OpenBLAS's idle threads would spin beside ours for the first tenth of a second.
void end_blas_threads();

}  // namespace orthant::linalg
