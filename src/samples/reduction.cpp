#include "samples/reduction.hpp"

#include <cmath>

#include "samples/pass.hpp"

namespace orthant::samples {

Reduction::Reduction(kernels::Scaling channel_scaling, kernels::AffineMap scaled_map,
                     const std::vector<double>& spread)
    : scaling(std::move(channel_scaling)), map(std::move(scaled_map)) {
  // Outputs have about unit variance, so float32 then leaves them errors below 3e-5.
  constexpr double largest_gain = 1000;
  for (Index i = 0; i < map.outputs(); ++i) {
    double gain = 0;
    for (Index j = 0; j < map.matrix.columns; ++j)
      gain += std::pow(map.matrix(i, j) * spread[j], 2);
    needs_float64 = needs_float64 || gain > largest_gain * largest_gain;
  }
}

Reducer::Reducer(const Source& source, const Reduction& reduction, Precision precision)
    : reduction_(reduction),
      reader_(source, reduction.scaling),
      ingester_(reduction.scaling),
      mapper_(kernels::make_mapper(reduction.map, precision)) {}

Placement Reducer::reduce(Run run, Index block, kernels::Block room) {
  if (block == run.first_block) reader_.load(run);
  CleanBlock clean = reader_.block(block);
  room.rows = reduction_.map.outputs();
  if (reduction_.needs_float64) {
    ingester_.ingest_mapped(clean.rows, reduction_.map, room);
  } else {
    const kernels::Block scaled =
        scaled_.reserve_block(room.precision, clean.rows.channels, clean.rows.samples);
    ingester_.ingest(clean.rows, scaled);
    mapper_(scaled, room);
  }
  return std::move(clean.placement);
}

void reduce_in_place(const Team& team, const Source& source, const Reduction& reduction,
                     Store& cache) {
  const bool read_again = reduction.needs_float64 && cache.precision() == Precision::float32;
  PerThread<Reducer> reducers(team.threads,
                              [&] { return Reducer(source, reduction, cache.precision()); });
  PerThread<kernels::Mapper> mappers(
      team.threads, [&] { return kernels::make_mapper(reduction.map, cache.precision()); });
  team.comm.fail_together([&] {
    for_each_run(cache.share(), cache.sample_bytes(), team.threads, [&](int thread, Run run) {
      for (Index index = run.first_block; index < run.end_block; ++index) {
        kernels::Block reduced = cache.block(index);
        reduced.rows = reduction.map.outputs();
        if (read_again) {
          cache.place(index, reducers[thread].reduce(run, index, reduced));
        } else {
          mappers[thread](cache.block(index), reduced);
        }
      }
    });
  });
  cache.shrink_rows(reduction.map.outputs());
}

}  // namespace orthant::samples
