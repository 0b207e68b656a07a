#include "samples/projection.hpp"

#include <cmath>
#include <cstring>
#include <orthant/error.hpp>

#include "samples/pass.hpp"

namespace orthant::samples {

Projection::Projection(kernels::Scaling channel_scaling, const Matrix& matrix, const Vector& mean,
                       const Vector& deviation)
    : scaling(std::move(channel_scaling)) {
  const Vector scale = to_vector(scaling.scale);
  const Vector centre = mean - to_vector(scaling.shift);
  map = {matrix * reciprocals(scale).asDiagonal(), -matrix * centre};
  // Each scaled channel's root mean square.
  const Vector spread =
      (deviation.cwiseProduct(scale).cwiseAbs2() + centre.cwiseProduct(scale).cwiseAbs2())
          .cwiseSqrt();
  // Outputs have about unit variance, so float32 then leaves them errors below 3e-5.
  constexpr double largest_gain = 1000;
  for (Index i = 0; i < map.outputs(); ++i) {
    double gain = 0;
    for (Index j = 0; j < map.matrix.cols(); ++j) gain += std::pow(map.matrix(i, j) * spread[j], 2);
    needs_float64 = needs_float64 || gain > largest_gain * largest_gain;
  }
}

Projector::Projector(const Source& source, const Projection& projection, Precision precision)
    : projection_(projection),
      precision_(precision),
      reader_(source, projection.scaling),
      ingester_(projection.scaling),
      mapper_(kernels::make_mapper(projection.map, precision)) {}

std::pair<kernels::Block, Placement> Projector::project(Run run, Index block,
                                                        const Placement* earlier) {
  if (block == run.first_block) reader_.load(run);
  CleanBlock clean = reader_.block(block, earlier);
  const Index rows = projection_.map.outputs() + (projection_.adds_length ? 1 : 0);
  const kernels::Block room = projected_.reserve_block(
      precision_, rows > 0 ? rows : clean.rows.channels, clean.rows.samples);
  if (rows == 0) {
    ingester_.ingest(clean.rows, room);
  } else if (projection_.needs_float64) {
    ingester_.ingest_mapped(clean.rows, projection_.map, room);
  } else {
    const kernels::Block scaled =
        scaled_.reserve_block(room.precision, clean.rows.channels, clean.rows.samples);
    ingester_.ingest(clean.rows, scaled);
    mapper_(scaled, room);
  }
  return {room, std::move(clean.placement)};
}

std::vector<double> sum_source(const Team& team, const Source& source, const Projection& projection,
                               Precision precision, const kernels::Request& request) {
  PerThread<Projector> projectors(team.threads,
                                  [&] { return Projector(source, projection, precision); });
  PerThread<kernels::Kernel> kernel(team.threads,
                                    [&] { return team.backend->kernel(request, precision); });
  return sum_blocks(team, source.share(), source.channels() * kernels::bytes_per_value(precision),
                    kernels::sum_count(request),
                    [&](int thread, Run run, Index block, std::span<double> sums) {
                      kernel[thread](projectors[thread].project(run, block).first, sums);
                    });
}

bool project_in_place(const Team& team, const Source& source, const Projection& projection,
                      Store& cache) {
  const auto timing = team.comm.spend(Activity::read);
  const bool read_again = projection.needs_float64 && cache.precision() == Precision::float32;
  PerThread<Projector> projectors(team.threads,
                                  [&] { return Projector(source, projection, cache.precision()); });
  PerThread<kernels::Mapper> mappers(
      team.threads, [&] { return kernels::make_mapper(projection.map, cache.precision()); });
  const Index rows = projection.map.outputs();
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
        kernels::Block projected = target.place(index, cache.placement(index));
        projected.rows = rows;
        if (read_again) {
          const auto [block, placement] =
              projectors[thread].project(run, index, &cache.placement(index));
          if (placement.kept != projected.samples)
            throw InputError(source.name() + ": changed while it was being read");
          std::memcpy(projected.data, block.data, block.bytes());
        } else {
          mappers[thread](cache.block(index), projected);
        }
        target.save(index, projected);
      }
    });
    if (smaller) cache = std::move(*smaller);
  });
  cache.shrink_rows(rows);
  return read_again;
}

}  // namespace orthant::samples
