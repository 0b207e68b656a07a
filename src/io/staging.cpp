// A staged dataset lies in each rank's scratch file as groups of bands, each sample by sample.

#include <fmt/format.h>

#include <algorithm>
#include <orthant/error.hpp>

#include "io/axis_order.hpp"
#include "io/dataset_source.hpp"
#include "kernels/layout.hpp"

namespace orthant::io {

void DatasetSource::stage(const samples::Team& team, const std::vector<Index>& owners) {
  if (chunk_.empty()) return;
  const parallel::Communicator& comm = team.comm;
  const auto timing = comm.spend(parallel::Activity::read);
  // A slab is whole chunks: a group of bands, for a stretch of the leading sample axes.
  Index stretch = element_count(sample_shape_);
  Index period = stretch;
  for (Index axis = 0; axis < std::ssize(shape_); ++axis) {
    if (is_among(channel_axes_, axis)) continue;
    period = stretch;
    stretch = stretch / shape_[axis] * std::min(chunk_[axis], shape_[axis]);
    if (chunk_[axis] > 1 && shape_[axis] > 1) break;
  }
  const Index group = channel_axes_.empty() ? 1 : std::min(chunk_[channel_axes_[0]], band_count());
  const Index groups = kernels::ceil_div(band_count(), group);
  const Index per_period = kernels::ceil_div(period, stretch);
  const Index slabs = groups * per_period * (share_.total_samples / period);
  const Index bytes = kernels::bytes_per_value(precision());

  struct Slab {
    Bands bands;
    Index width, first, end;
  };
  const auto slab_of = [&](Index number) -> Slab {
    if (number >= slabs) return {};
    const Bands bands{number % groups * group,
                      std::min(group, band_count() - number % groups * group)};
    const Index base = number / groups / per_period * period;
    const Index first = base + number / groups % per_period * stretch;
    return {bands, bands.count * band_width(), first, std::min(first + stretch, base + period)};
  };
  const auto overlap = [&](const Slab& slab, int rank) {
    return std::max<Index>(
               std::min(slab.end, owners[rank + 1]) - std::max(slab.first, owners[rank]), 0) *
           slab.width;
  };

  const int me = comm.rank();
  std::unique_ptr<Staging> staging;
  const double node_bytes = static_cast<double>(owners[me + 1] - owners[me]) *
                            static_cast<double>(channels_ * bytes) * comm.node().size();
  comm.fail_together([&] {
    if (node_bytes > team.storage.free_scratch_bytes())
      throw InputError(
          fmt::format("{}: rearranging its chunks needs {:.3g} GB in {} on each node; name a "
                      "larger folder with --scratch, or use more nodes",
                      name_, node_bytes / 1e9, team.storage.scratch_folder));
    staging.reset(new Staging{samples::ScratchFile(team.storage), owners[me],
                              owners[me + 1] - owners[me], group});
  });
  kernels::Buffer decoded;
  kernels::Buffer received;
  for (Index round = 0; round < slabs; round += comm.size()) {
    const Slab own = slab_of(round + me);
    std::vector<Index> to;
    std::vector<Index> from;
    for (int r = 0; r < comm.size(); ++r) {
      to.push_back(overlap(own, r));
      from.push_back(overlap(slab_of(round + r), me));
    }
    const std::vector<Index> offsets = samples::boundaries(from);
    comm.fail_together([&] {
      team.stop_if_asked();
      received.reserve(offsets.back() * bytes);
      if (own.width > 0) decode(own.first, own.end - own.first, own.bands, decoded);
    });
    comm.exchange(decoded.data(), to, received.data(), from, bytes);
    comm.fail_together([&] {
      for (int r = 0; r < comm.size(); ++r) {
        const Slab slab = slab_of(round + r);
        const Index position = slab.bands.first * band_width() * staging->samples +
                               (std::max(slab.first, owners[me]) - owners[me]) * slab.width;
        staging->file.write(position * bytes, received.data() + offsets[r] * bytes,
                            from[r] * bytes);
      }
    });
  }
  staging_ = std::move(staging);
}

kernels::Rows DatasetSource::read_staged(Index first, Index count, kernels::Buffer& buffer) const {
  kernels::with_type(precision(), [&]<class T>(T) {
    T* const rows = buffer.reserve_for<T>(2 * count * channels_);
    T* const parts = rows + count * channels_;
    const Index group_width = staging_->bands_per_group * band_width();
    for (Index j = 0; j < channels_; j += group_width) {
      const Index width = std::min(group_width, channels_ - j);
      staging_->file.read(
          (j * staging_->samples + (first - staging_->first_sample) * width) * sizeof(T),
          parts + j * count, count * width * sizeof(T));
      for (Index t = 0; t < count && group_width > 1; ++t)
        std::copy_n(parts + j * count + t * width, width, rows + t * channels_ + j);
    }
    if (group_width == 1)
      kernels::layout<T>().transpose(parts, count, channels_, count, rows, channels_);
  });
  return {buffer.data(), precision(), channels_, count};
}

}  // namespace orthant::io
