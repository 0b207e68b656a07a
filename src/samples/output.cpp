#include "samples/output.hpp"

#include <limits>

#include "samples/pass.hpp"

namespace orthant::samples {
namespace {

using FetchBlock = std::function<std::pair<kernels::Block, Placement>(int thread, Run, Index)>;

/// Puts the kept samples' rows in their places, and NaN in the others.
template <class T>
void scatter(const T* kept, const Placement& placement, Index samples, Index width, T* rows) {
  std::fill_n(rows, samples * width, std::numeric_limits<T>::quiet_NaN());
  for (Index slot = 0; slot < placement.kept; ++slot)
    std::copy_n(kept + slot * width, width, rows + placement.place(slot) * width);
}

template <class T>
void emit_blocks(const Team& team, const Share& share, Index sample_bytes,
                 const kernels::Readout& readout, const FetchBlock& fetch, const Sink& sink) {
  struct Worker {
    kernels::Emitter emitter;
    kernels::Buffer run_rows;
    kernels::Buffer kept_rows;
  };
  constexpr Precision precision = kernels::precision_of<T>;
  const Index width = kernels::output_count(readout);
  PerThread<Worker> workers(team.threads, [&] {
    return Worker{team.backend->emitter(readout, precision), {}, {}};
  });
  for_each_run(share, sample_bytes, team.threads, [&](int thread, Run run) {
    team.stop_if_asked();
    Worker& worker = workers[thread];
    const Index first = share.start(run.first_block);
    const Index count = share.start(run.end_block) - first;
    T* const run_rows = worker.run_rows.template reserve_for<T>(count * width);
    for (Index index = run.first_block; index < run.end_block; ++index) {
      const auto [block, placement] = fetch(thread, run, index);
      T* const rows = run_rows + (share.start(index) - first) * width;
      if (placement.places.empty() && placement.kept > 0) {
        worker.emitter(block, rows);
      } else {
        T* const kept = worker.kept_rows.template reserve_for<T>(placement.kept * width);
        worker.emitter(block, kept);
        scatter(kept, placement, share.length(index), width, rows);
      }
    }
    sink(first, {run_rows, precision, width, count});
  });
}

}  // namespace

void Backend::emit(const Team& team, const Store& store, const kernels::Readout& readout,
                   const Sink& sink) const {
  const FetchBlock fetch = [&](int /*thread*/, Run /*run*/, Index index) {
    return std::pair(store.block(index), store.placement(index));
  };
  kernels::with_type(store.precision(), [&]<class T>(T) {
    emit_blocks<T>(team, store.share(), store.sample_bytes(), readout, fetch, sink);
  });
}

void emit(const Team& team, const Source& source, const Projection& projection, Precision precision,
          const kernels::Readout& readout, const Sink& sink) {
  PerThread<Projector> projectors(team.threads,
                                  [&] { return Projector(source, projection, precision); });
  const FetchBlock fetch = [&](int thread, Run run, Index index) {
    return projectors[thread].project(run, index);
  };
  kernels::with_type(precision, [&]<class T>(T) {
    emit_blocks<T>(team, source.share(), source.channels() * Index{sizeof(T)}, readout, fetch,
                   sink);
  });
}

}  // namespace orthant::samples
