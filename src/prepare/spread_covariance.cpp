#include "prepare/spread_covariance.hpp"

#include <algorithm>
#include <orthant/config.hpp>

#if ORTHANT_WITH_SCALAPACK
#include <orthant/mpi.hpp>

#include "linalg/blas_threads.hpp"
#include "linalg/block_cyclic.hpp"
#endif

namespace orthant::prepare {

#if ORTHANT_WITH_SCALAPACK

bool can_spread_covariance(const parallel::Ranks& comm) {
  return dynamic_cast<const MpiCommunicator*>(&comm.communicator()) != nullptr;
}

linalg::Eigensystem solve_block_cyclic(const samples::Team& team, const samples::Source& source,
                                       const kernels::Scaling& scaling, const samples::Store& cache,
                                       const Coordinates& coordinates, Index count) {
  const auto timing = team.comm.spend(Activity::passes);
  // ScaLAPACK's bits depend on the team anyway.
  const linalg::BlasThreads blas(team.threads);
  const Index d = source.channels();
  const samples::Share& share = source.share();
  const std::vector<Index> blocks = team.comm.all_gather(share.blocks());
  Index fitted = samples::Selection(cache).count();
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
      for (Index t = 0; t < clean.placement.fitted; ++t)
        for (Index j = 0; j < d; ++j)
          columns(j, t) =
              factors(j) *
              ((clean.rows.at(t, j) - scaling.shift[j]) * scaling.scale[j] - coordinates.mean(j));
    });
    covariance.add_outer_products(columns);
  }
  return covariance.leading(count);
}

#else

bool can_spread_covariance(const parallel::Ranks& /*comm*/) { return false; }

linalg::Eigensystem solve_block_cyclic(const samples::Team& /*team*/,
                                       const samples::Source& /*source*/,
                                       const kernels::Scaling& /*scaling*/,
                                       const samples::Store& /*cache*/,
                                       const Coordinates& /*coordinates*/, Index /*count*/) {
  throw std::logic_error("this build has no ScaLAPACK");
}

#endif

}  // namespace orthant::prepare
