#include "samples/output.hpp"

#include <limits>

#include "parallel/threads.hpp"
#include "samples/pass.hpp"

namespace orthant::samples {
namespace {

/// One thread's work on one part of the rows.
class PartWriter {
 public:
  PartWriter(const Team& team, const Columns& part)
      : fetch_(part.make_fetch()),
        emitter_(team.backend->emitter(*part.readout, part.precision)),
        precision_(part.precision),
        width_(kernels::output_count(*part.readout)),
        sums_(kernels::summed_count(*part.readout)),
        totals_(std::ssize(sums_)) {}

  Index width() const { return width_; }
  const parallel::OrderFreeSum& totals() const { return totals_; }

  /// Puts the kept samples' outputs in their places, and NaN in the others.
  template <class T>
  void write(Run run, Index index, Index samples, T* rows, Index stride) {
    const auto [block, placement] = fetch_(run, index);
    const Index own_width = width_ + std::ssize(sums_);
    if (placement.places.empty() && placement.kept > 0 && own_width == stride && sums_.empty() &&
        precision_ == kernels::precision_of<T>)
      return emitter_(block, rows);
    for (Index t = 0; t < samples && placement.kept < samples; ++t)
      std::fill_n(rows + t * stride, width_, std::numeric_limits<T>::quiet_NaN());
    std::ranges::fill(sums_, 0);
    kernels::with_type(precision_, [&, &in = block, &places = placement]<class Own>(Own) {
      Own* const kept = kept_rows_.reserve_for<Own>(places.kept * own_width);
      emitter_(in, kept);
      for (Index slot = 0; slot < places.kept; ++slot) {
        const Own* const from = kept + slot * own_width;
        T* const to = rows + places.place(slot) * stride;
        for (Index i = 0; i < width_; ++i) to[i] = static_cast<T>(from[i]);
      }
      for (Index i = 0; i < std::ssize(sums_); ++i)
        sums_[i] = Eigen::Map<const Eigen::VectorX<Own>, 0, Eigen::InnerStride<>>(
                       kept + width_ + i, places.eligible, Eigen::InnerStride<>(own_width))
                       .sum();
    });
    totals_.add(sums_);
  }

 private:
  Columns::Fetch fetch_;
  kernels::Emitter emitter_;
  Precision precision_;
  Index width_;
  kernels::Buffer kept_rows_;
  std::vector<double> sums_;
  parallel::OrderFreeSum totals_;
};

}  // namespace

Columns::Columns(const Store& store, const kernels::Readout& outputs)
    : share(&store.share()),
      sample_bytes(store.sample_bytes()),
      precision(store.precision()),
      make_fetch([&store] {
        return [&store](Run /*run*/, Index index) {
          return std::pair(store.block(index), store.placement(index));
        };
      }),
      readout(&outputs) {}

Columns::Columns(const Source& source, const Projection& projection, Precision working,
                 const kernels::Readout& outputs)
    : share(&source.share()),
      sample_bytes(source.channels() * kernels::bytes_per_value(working)),
      precision(working),
      make_fetch([&source, &projection, working] {
        return [projector = std::make_shared<Projector>(source, projection, working)](
                   Run run, Index index) { return projector->project(run, index); };
      }),
      readout(&outputs) {}

parallel::OrderFreeSum emit(const Team& team, const std::vector<Columns>& parts,
                            Precision precision, const Sink& sink) {
  struct Worker {
    std::vector<PartWriter> writers;
    kernels::Buffer rows;
  };
  const Share& share = *parts.front().share;
  Index width = 0;
  Index sample_bytes = 0;
  for (const Columns& part : parts) {
    width += kernels::output_count(*part.readout);
    sample_bytes = std::max(sample_bytes, part.sample_bytes);
  }
  PerThread<Worker> workers(team.threads, [&] {
    Worker worker;
    for (const Columns& part : parts) worker.writers.emplace_back(team, part);
    return worker;
  });
  for_each_run(share, sample_bytes, team.threads, [&](int thread, Run run) {
    team.stop_if_asked();
    Worker& worker = workers[thread];
    const Index first = share.start(run.first_block);
    const Index count = share.start(run.end_block) - first;
    kernels::with_type(precision, [&]<class T>(T) {
      T* const rows = worker.rows.reserve_for<T>(count * width);
      for (Index index = run.first_block; index < run.end_block; ++index) {
        T* next = rows + (share.start(index) - first) * width;
        for (PartWriter& writer : worker.writers) {
          writer.write(run, index, share.length(index), next, width);
          next += writer.width();
        }
      }
    });
    sink(first, {worker.rows.data(), precision, width, count});
  });
  parallel::OrderFreeSum totals(kernels::summed_count(*parts.back().readout));
  workers.for_each([&](const Worker& worker) { totals.merge(worker.writers.back().totals()); });
  return totals;
}

kernels::Rows RecordedSource::read(Index first, Index count, kernels::Buffer& /*buffer*/) const {
  Read& last = reads_[parallel::this_thread()];
  if (last.first != first || last.rows.samples != count)
    last.rows = viewed().read(first, count, last.buffer);
  last.first = first;
  return last.rows;
}

const kernels::Rows& RecordedSource::last_read() const {
  return reads_[parallel::this_thread()].rows;
}

}  // namespace orthant::samples
