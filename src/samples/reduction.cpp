#include "samples/reduction.hpp"

#include <cmath>
#include <cstring>
#include <orthant/error.hpp>

#include "kernels/kernel.hpp"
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
      precision_(precision),
      reader_(source, reduction.scaling),
      ingester_(reduction.scaling),
      mapper_(kernels::make_mapper(reduction.map, precision)) {}

std::pair<kernels::Block, Placement> Reducer::reduce(Run run, Index block,
                                                     const Placement* earlier) {
  if (block == run.first_block) reader_.load(run);
  CleanBlock clean = reader_.block(block, earlier);
  const kernels::Block room =
      reduced_.reserve_block(precision_, reduction_.map.outputs(), clean.rows.samples);
  if (reduction_.needs_float64) {
    ingester_.ingest_mapped(clean.rows, reduction_.map, room);
  } else {
    const kernels::Block scaled =
        scaled_.reserve_block(room.precision, clean.rows.channels, clean.rows.samples);
    ingester_.ingest(clean.rows, scaled);
    mapper_(scaled, room);
  }
  return {room, std::move(clean.placement)};
}

std::vector<double> sum_source(const Team& team, const Source& source, const Reduction& reduction,
                               Precision precision, const kernels::Request& request) {
  PerThread<Reducer> reducers(team.threads, [&] { return Reducer(source, reduction, precision); });
  PerThread<kernels::Kernel> kernel(team.threads,
                                    [&] { return kernels::tuned_kernel(request, precision); });
  return sum_blocks(team, source.share(), source.channels() * kernels::bytes_per_value(precision),
                    kernels::sum_count(request),
                    [&](int thread, Run run, Index block, std::span<double> sums) {
                      kernel[thread](reducers[thread].reduce(run, block).first, sums);
                    });
}

bool reduce_in_place(const Team& team, const Source& source, const Reduction& reduction,
                     Store& cache) {
  const auto timing = team.comm.spend(parallel::Activity::read);
  const bool read_again = reduction.needs_float64 && cache.precision() == Precision::float32;
  PerThread<Reducer> reducers(team.threads,
                              [&] { return Reducer(source, reduction, cache.precision()); });
  PerThread<kernels::Mapper> mappers(
      team.threads, [&] { return kernels::make_mapper(reduction.map, cache.precision()); });
  const Index rows = reduction.map.outputs();
  team.comm.fail_together([&] {
    // Fewer rows may fit in memory where the channels did not.
    std::optional<Store> smaller;
    if (cache.spills() && 2 * rows <= cache.rows())
      smaller.emplace(cache.share(), rows, cache.precision(), team.storage,
                      team.storage.memory_bytes / 2);
    Store& target = smaller ? *smaller : cache;
    for_each_run(cache.share(), cache.sample_bytes(), team.threads, [&](int thread, Run run) {
      team.stop_if_asked();
      for (Index index = run.first_block; index < run.end_block; ++index) {
        kernels::Block reduced = target.place(index, cache.placement(index));
        reduced.rows = rows;
        if (read_again) {
          const auto [block, placement] =
              reducers[thread].reduce(run, index, &cache.placement(index));
          if (placement.kept != reduced.samples)
            throw InputError(source.name() + ": changed while it was being read");
          std::memcpy(reduced.data, block.data, block.bytes());
        } else {
          mappers[thread](cache.whole_block(index), reduced);
        }
        target.save(index, reduced);
      }
    });
    if (smaller) cache = std::move(*smaller);
  });
  cache.shrink_rows(rows);
  return read_again;
}

}  // namespace orthant::samples
