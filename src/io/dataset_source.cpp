#include "io/dataset_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>
#include <orthant/error.hpp>

#include "io/axis_order.hpp"
#include "io/formats.hpp"

namespace orthant::io {
namespace {

constexpr Index largest_cache_bytes = 48 << 20;

}  // namespace

DatasetSource::DatasetSource(const Location& location, const ChannelAxes& channel_axes, int rank,
                             int ranks, Values values)
    : file_(open_input_file(location.file)),
      dataset_(open_dataset(file_, location, name_)),
      decoder_(Handle(H5Dget_type(dataset_))),
      shape_(shape_of(dataset_)),
      channel_axes_(choose_channel_axes(dataset_, name_, channel_axes)) {
  for (Index axis = 0; axis < std::ssize(shape_); ++axis) {
    if (is_among(channel_axes_, axis)) {
      channels_ *= shape_[axis];
    } else {
      sample_shape_.push_back(shape_[axis]);
    }
  }
  constexpr Index most_channels = 10'000'000;
  if (channels_ > most_channels)
    throw InputError(fmt::format("{}: has {} channels, and {} is the limit; check --channel-axis",
                                 name_, channels_, most_channels));
  if (values == Values::physical) unpacking_ = Unpacking(dataset_, channels_);
  if (unpacking_.needs_float64())
    decoder_ = Decoder(Handle(H5Dget_type(dataset_)), Precision::float64);
  share_ = samples::Share::even(element_count(sample_shape_), channels_, rank, ranks);
  open_with_cache();
}

/// The cache holds the chunks that consecutive samples touch, so that each is decoded once.
void DatasetSource::open_with_cache() {
  const Handle creation(H5Dget_create_plist(dataset_));
  const H5D_layout_t layout = H5Pget_layout(creation);
  if (layout != H5D_CHUNKED && layout != H5D_VIRTUAL) return;
  Index chunks = 1000;
  Index bytes = largest_cache_bytes;
  if (layout == H5D_CHUNKED) {
    std::vector<hsize_t> chunk(shape_.size());
    H5Pget_chunk(creation, static_cast<int>(chunk.size()), chunk.data());
    chunks = 1;
    bool is_revisited = false;
    for (Index axis = 0; axis < std::ssize(shape_); ++axis) {
      const auto extent = static_cast<Index>(chunk[axis]);
      if (is_among(channel_axes_, axis) || is_revisited)
        chunks *= kernels::ceil_div(shape_[axis], extent);
      is_revisited = is_revisited || (!is_among(channel_axes_, axis) && extent > 1);
    }
    const Shape extents(chunk.begin(), chunk.end());
    bytes = 2 * chunks * element_count(extents) * decoder_.value_bytes;
    if (bytes > largest_cache_bytes && chunks > 1) {
      chunk_ = extents;
      return;
    }
  }
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  H5Pset_chunk_cache(access, std::min<Index>(32 * chunks + 1, 1'000'003), bytes, 0);
  const Handle owner(H5Iget_file_id(dataset_));
  const std::string path = name_of(dataset_);
  dataset_ = {};  // an open dataset would keep its first cache
  dataset_ = Handle(check(H5Dopen2(owner, path.c_str(), access), "open " + name_));
}

kernels::Rows DatasetSource::decode(Index first, Index count, Bands bands,
                                    kernels::Buffer& buffer) const {
  // Values go from the file, through a conversion and a rearrangement where needed, to `rows`.
  const Index channels = bands.count * band_width();
  const bool is_rearranged = channels > 1 && channel_axes_[0] < std::ssize(sample_shape_);
  const bool is_converted = decoder_.convert != nullptr;
  const Index bytes = kernels::bytes_per_value(decoder_.precision);
  const Index area = count * channels * bytes;
  std::byte* const rows = buffer.reserve(area * (is_rearranged || is_converted ? 3 : 1));
  std::byte* next = rows;
  for (Box box : boxes_of_range(sample_shape_, first, count)) {
    for (const Index axis : channel_axes_) box = box.with_axis(axis, shape_[axis]);
    if (!channel_axes_.empty()) {
      box.start[channel_axes_[0]] = bands.first;
      box.extent[channel_axes_[0]] = bands.count;
    }
    std::byte* const converted = is_rearranged ? rows + area : next;
    std::byte* const stored = is_converted ? rows + 2 * area : converted;
    if (const auto lock = lock_hdf5();
        H5Dread(dataset_, decoder_.memory_type, make_space(box.extent), box.select_in(dataset_),
                H5P_DEFAULT, stored) < 0)
      throw InputError(
          fmt::format("{}: the data is damaged or unreadable; copy the file again", name_));
    if (is_converted) decoder_.convert(stored, box.size(), converted);
    if (is_rearranged)
      rearrange(Order::channels_last, converted, box.extent, channel_axes_, decoder_.precision,
                next);
    next += box.size() * bytes;
  }
  const kernels::Rows result{rows, decoder_.precision, channels, count};
  unpacking_.apply(rows, result, bands.first * band_width());
  return result;
}

kernels::Rows DatasetSource::read(Index first, Index count, kernels::Buffer& buffer) const {
  return staging_ ? read_staged(first, count, buffer)
                  : decode(first, count, {0, band_count()}, buffer);
}

std::string DatasetSource::describe_sample(Index sample) const {
  if (sample_shape_.size() == 1) return std::to_string(sample);
  return fmt::format("({})", fmt::join(coordinates(sample_shape_, sample), ", "));
}

std::vector<std::string> DatasetSource::notes() const {
  if (unpacking_.steps().empty()) return {};
  return {fmt::format("{}: {}", name_, fmt::join(unpacking_.steps(), ", "))};
}

}  // namespace orthant::io
