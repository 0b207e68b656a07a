#include "pipeline/spread_covariance.hpp"

#include <algorithm>

#include "linalg/block_cyclic.hpp"

namespace orthant::pipeline {

linalg::Eigensystem solve_block_cyclic(const samples::Team& team, const samples::Source& source,
                                       const kernels::Scaling& scaling, const samples::Store& cache,
                                       const whiten::Coordinates& coordinates, Index count) {
  const auto timing = team.comm.spend(parallel::Activity::passes);
  // ScaLAPACK's bits depend on the team anyway.
  const linalg::BlasThreads blas(team.threads);
  const Index d = source.channels();
  const samples::Share& share = source.share();
  const std::vector<Index> blocks = team.comm.all_gather(share.blocks());
  Index fitted = cache.local_count();
  team.comm.sum({&fitted, 1});
  const Vector factors = coordinates.factors / std::sqrt(static_cast<double>(fitted));
  linalg::BlockCyclicMatrix covariance(team.comm, d, share.block_samples);
  samples::Reader reader(source, scaling);
  Matrix columns;
  for (Index i = 0; i < *std::max_element(blocks.begin(), blocks.end()); ++i) {
    team.comm.fail_together([&] {
      team.stop_if_asked();
      columns.setZero(d, share.block_samples);
      if (i >= share.blocks()) return;
      const Index index = share.first_block + i;
      reader.load({index, index + 1});
      const samples::CleanBlock clean = reader.block(index, &cache.placement(index));
      for (Index t = 0; t < clean.placement.fitted(); ++t)
        for (Index j = 0; j < d; ++j)
          columns(j, t) =
              factors(j) *
              ((clean.rows.at(t, j) - scaling.shift[j]) * scaling.scale[j] - coordinates.mean(j));
    });
    covariance.add_outer_products(columns);
  }
  return covariance.leading(count);
}

}  // namespace orthant::pipeline
