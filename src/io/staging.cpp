#include "io/staging.hpp"

#include <algorithm>

#include "io/array_source.hpp"
#include "io/strided.hpp"

namespace orthant::io {

Staging::Staging(const samples::Team& team, const ArraySource& source,
                 const std::vector<Index>& owners)
    : shape_(source.sample_shape()), channels_(source.channels()), precision_(source.precision()) {
  const parallel::Ranks& comm = team.comm;
  const auto timing = comm.spend(Activity::read);
  const Index first = owners[comm.rank()];
  const Index end = owners[comm.rank() + 1];
  const double node_bytes = static_cast<double>(end - first) *
                            static_cast<double>(channels_ * kernels::bytes_per_value(precision_)) *
                            comm.node().size();
  choose_slabs(source);
  comm.fail_together([&] {
    team.storage.require_scratch(node_bytes, source.name() + ": rearranging its chunks needs");
    file_.emplace(team.storage);
    const Shape strides = dense_strides(shape_);
    for (Index number = 0, position = 0; number < element_count(tile_counts(shape_, tile_shape_));
         ++number) {
      const Box box = tile(number);
      const Index before = count_before(box, first);
      const Index own = count_before(box, end) - before;
      const Index lowest = offset_of(box.start, strides);
      const Index span = offset_of(coordinates(box.extent, element_count(box.extent) - 1), strides);
      if (own > 0)
        pieces_[number] = {box,    before,       own, std::exchange(position, position + own),
                           lowest, lowest + span};
    }
  });
  exchange_slabs(team, source, owners);
}

/// A slab is one chunk, grown from the fastest sample axis outwards for as long as it stays small.
void Staging::choose_slabs(const ArraySource& source) {
  // Enough to be worth a round of messages, and little beside a rank's working memory.
  constexpr Index slab_bytes = 16 << 20;
  const Shape& chunk = source.array().info().chunks;
  const std::vector<Index>& channel_axes = source.channel_axes();
  if (!channel_axes.empty())
    group_width_ = std::min(chunk[channel_axes[0]], source.band_count()) * source.band_width();
  for (Index axis = 0; axis < std::ssize(chunk); ++axis)
    if (!is_among(channel_axes, axis))
      tile_shape_.push_back(std::min(chunk[axis], shape_[tile_shape_.size()]));
  const Index most_samples = slab_bytes / (group_width_ * kernels::bytes_per_value(precision_));
  for (Index axis = std::ssize(shape_) - 1; axis >= 0; --axis) {
    const Index growth = std::max<Index>(most_samples / element_count(tile_shape_), 1);
    tile_shape_[axis] = std::min(tile_shape_[axis] * growth, shape_[axis]);
  }
}

Box Staging::tile(Index number) const {
  return tile_at(shape_, tile_shape_, coordinates(tile_counts(shape_, tile_shape_), number));
}

Index Staging::count_before(const Box& box, Index sample) const {
  if (sample >= element_count(shape_)) return element_count(box.extent);
  const Shape position = coordinates(shape_, sample);
  const Shape strides = dense_strides(box.extent);
  Index count = 0;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    const Index depth = position[axis] - box.start[axis];
    count += std::clamp<Index>(depth, 0, box.extent[axis]) * strides[axis];
    if (depth < 0 || depth >= box.extent[axis]) break;
  }
  return count;
}

Index Staging::place_of(const Piece& piece, Index sample, Index channel) const {
  const Index width = std::min(group_width_, channels_ - channel);
  return (piece.position * channels_ + channel * piece.samples + (sample - piece.first) * width) *
         kernels::bytes_per_value(precision_);
}

void Staging::exchange_slabs(const samples::Team& team, const ArraySource& source,
                             const std::vector<Index>& owners) {
  const parallel::Ranks& comm = team.comm;
  const Index groups = ceil_div(channels_, group_width_);
  const Index slabs = groups * element_count(tile_counts(shape_, tile_shape_));
  const Index bytes = kernels::bytes_per_value(precision_);
  const auto first_channel = [&](Index slab) { return slab % groups * group_width_; };
  const auto width = [&](Index slab) {
    return std::min(group_width_, channels_ - first_channel(slab));
  };
  const auto values_for = [&](int rank, Index slab) -> Index {
    if (slab >= slabs) return 0;
    const Box box = tile(slab / groups);
    return (count_before(box, owners[rank + 1]) - count_before(box, owners[rank])) * width(slab);
  };
  kernels::Buffer decoded;
  kernels::Buffer received;
  for (Index round = 0; round < slabs; round += comm.size()) {
    const Index own = round + comm.rank();
    std::vector<Index> to;
    std::vector<Index> from;
    for (int r = 0; r < comm.size(); ++r) {
      to.push_back(values_for(r, own));
      from.push_back(values_for(comm.rank(), round + r));
    }
    const std::vector<Index> offsets = boundaries(from);
    comm.fail_together([&] {
      team.stop_if_asked();
      received.reserve(offsets.back() * bytes);
      if (own < slabs)
        source.decode({tile(own / groups)},
                      {first_channel(own) / source.band_width(), width(own) / source.band_width()},
                      decoded);
    });
    comm.exchange(decoded.data(), to, received.data(), from, bytes);
    comm.fail_together([&] {
      for (int r = 0; r < comm.size(); ++r) {
        if (from[r] == 0) continue;
        const Piece& piece = pieces_.at((round + r) / groups);
        file_->write(place_of(piece, piece.first, first_channel(round + r)),
                     received.data() + offsets[r] * bytes, from[r] * bytes);
      }
    });
  }
}

kernels::Rows Staging::read(Index first, Index count, kernels::Buffer& buffer) const {
  const Index bytes = kernels::bytes_per_value(precision_);
  const Index row_bytes = channels_ * bytes;
  std::byte* const rows = buffer.reserve(2 * count * row_bytes);
  std::byte* const stored = rows + count * row_bytes;
  const Shape row_strides = dense_strides(shape_, row_bytes);
  for (const auto& entry : pieces_) {
    const Piece& piece = entry.second;
    if (piece.highest < first || piece.lowest >= first + count) continue;
    const Index begin = count_before(piece.tile, first);
    const Index samples = count_before(piece.tile, first + count) - begin;
    for (Index j = 0; j < channels_; j += group_width_)
      file_->read(place_of(piece, begin, j), stored + j * samples * bytes,
                  samples * std::min(group_width_, channels_ - j) * bytes);
    // Moves equally wide groups to their rows: the axes are the samples', the groups and their
    // channels.
    const auto place = [&](Index channel, Index groups, Index width) {
      const std::byte* from = stored + channel * samples * bytes;
      for (const Box& box : boxes_of_range(piece.tile.extent, begin, samples)) {
        const auto extended = [](Shape shape, Index a, Index b) {
          shape.insert(shape.end(), {a, b});
          return shape;
        };
        const Index to = offset_of(piece.tile.start, row_strides) +
                         offset_of(box.start, row_strides) - first * row_bytes;
        copy_strided(
            from,
            extended(dense_strides(box.extent, width * bytes), samples * width * bytes, bytes),
            extended(box.extent, groups, width), bytes, rows + to + channel * bytes,
            extended(row_strides, width * bytes, bytes));
        from += element_count(box.extent) * width * bytes;
      }
    };
    const Index rest = channels_ % group_width_;
    place(0, channels_ / group_width_, group_width_);
    place(channels_ - rest, 1, rest);
  }
  return {rows, precision_, channels_, count};
}

}  // namespace orthant::io
