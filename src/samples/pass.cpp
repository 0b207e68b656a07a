#include "samples/pass.hpp"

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

std::vector<double> Backend::sum(const Team& team, const Selection& selection,
                                 const kernels::Request& request) const {
  const Store& store = selection.store();
  PerThread<kernels::Kernel> own(team.threads, [&] { return kernel(request, store.precision()); });
  return sum_blocks(team, store.share(), store.sample_bytes(), kernels::sum_count(request),
                    [&](int thread, Run /*run*/, Index block, std::span<double> sums) {
                      own[thread](selection.block(block), sums);
                    });
}

}  // namespace orthant::samples
