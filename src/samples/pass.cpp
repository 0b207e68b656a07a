#include "samples/pass.hpp"

#include "kernels/kernel.hpp"

namespace orthant::samples {

std::vector<double> sum_blocks(const Team& team, const Share& share, Index sample_bytes,
                               Index count, const BlockSums& add_block) {
  struct Sums {
    parallel::OrderFreeSum total;
    std::vector<double> block;
  };
  PerThread<Sums> partial(team.threads, [count] {
    return Sums{parallel::OrderFreeSum(count), std::vector<double>(count)};
  });
  team.comm.fail_together([&] {
    for_each_run(share, sample_bytes, team.threads, [&](int thread, Run run) {
      team.stop_if_asked();
      Sums& sums = partial[thread];
      for (Index block = run.first_block; block < run.end_block; ++block) {
        std::fill(sums.block.begin(), sums.block.end(), 0.0);
        add_block(thread, run, block, sums.block);
        sums.total.add(sums.block);
      }
    });
    partial[0];  // a rank without samples still takes part in the reduction
  });
  parallel::OrderFreeSum& total = partial[0].total;
  partial.for_each([&](const Sums& sums) {
    if (&sums.total != &total) total.merge(sums.total);
  });
  team.comm.sum(total);
  return total.values();
}

std::vector<double> sum_store(const Team& team, const Store& store,
                              const kernels::Request& request) {
  PerThread<kernels::Kernel> kernel(
      team.threads, [&] { return kernels::tuned_kernel(request, store.precision()); });
  return sum_blocks(team, store.share(), store.sample_bytes(), kernels::sum_count(request),
                    [&](int thread, Run /*run*/, Index block, std::span<double> sums) {
                      kernel[thread](store.block(block), sums);
                    });
}

}  // namespace orthant::samples
