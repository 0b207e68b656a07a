#include "io/array_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cmath>

#include "io/array.hpp"
#include "io/decoding.hpp"
#include "io/sheet.hpp"
#include "io/strided.hpp"

namespace orthant::io {
namespace {

constexpr Index largest_cache_bytes = 48 << 20;
constexpr Index most_channels = 10'000'000;

const ArrayInfo& checked_info(const ArrayInfo& info, bool may_be_empty) {
  const Index least_bytes = info.type.kind == ValueType::Kind::floating ? 2 : 1;
  if (info.type.bytes < least_bytes || info.type.bytes > 8 ||
      !std::has_single_bit<std::size_t>(info.type.bytes))
    throw InputError(fmt::format("{}: its type {} cannot be read; convert it to float32", info.name,
                                 type_name(info.type)));
  double values = 1;
  for (const Index extent : info.shape)
    values *= static_cast<double>(static_cast<std::size_t>(extent));
  if (info.shape.empty() || (values == 0 && !may_be_empty))
    throw InputError(fmt::format("{}: has the shape {}; name a dataset of samples x channels",
                                 info.name, shape_text(info.shape)));
  if (values > 1e17)
    throw InputError(fmt::format("{}: declares {:.3g} values, which no file holds; it is damaged",
                                 info.name, values));
  if (!info.chunks.empty() &&
      (info.chunks.size() != info.shape.size() || std::ranges::min(info.chunks) < 1))
    throw InputError(fmt::format("{}: chunks of {} do not go with the shape {}", info.name,
                                 shape_text(info.chunks), shape_text(info.shape)));
  return info;
}

bool fits_axis(const Coordinate& coordinate, Index length) {
  if (coordinate.values.empty()) return std::isfinite(coordinate.at(length));
  return std::ssize(coordinate.values) == length &&
         std::ranges::all_of(coordinate.values, [](double at) { return std::isfinite(at); });
}

bool is_first_of_two(const ChannelAxes& axes) {
  return axes && axes->size() == 1 && (axes->front() == 0 || axes->front() == -2);
}

}  // namespace

ArraySource::ArraySource(std::shared_ptr<Array> array, const Use& use, int rank, int ranks)
    : array_(is_first_of_two(use.channel_axes) ? with_rows_as_channels(std::move(array))
                                               : std::move(array)),
      channel_axes_(choose_channel_axes(checked_info(array_->info(), !use.is_whole),
                                        use.channel_axes, use.is_whole)),
      packing_(use.is_unpacked ? array_->info().packing : Packing()),
      // On an offset, float32 would round small values away.
      precision_(packing_.offset != 0 ? Precision::float64 : precision_for(array_->info().type)) {
  const Shape& shape = array_->info().shape;
  for (Index axis = 0; axis < std::ssize(shape); ++axis) {
    if (is_among(channel_axes_, axis)) {
      channels_ *= shape[axis];
    } else {
      sample_shape_.push_back(shape[axis]);
    }
  }
  if (channels_ < 1 || channels_ > most_channels)
    throw InputError(
        fmt::format("{}: has {} channels, and 1 to {} are supported; check `channel_axes`", name(),
                    channels_, most_channels));
  if (const Index factors = std::ssize(packing_.channel_factors);
      factors > 0 && factors != channels_) {
    if (channels_ > 1)
      throw InputError(
          fmt::format("{}: has {} conversion factors for {} channels; check `channel_axes`", name(),
                      factors, channels_));
    packing_.channel_factors.clear();  // read flat, as for checksums
  }
  share_ = samples::Share::even(element_count(sample_shape_), channels_, rank, ranks);
  if (!array_->info().chunks.empty() && share_.total_samples > 0) plan_for_chunks();
}

/// The cache is to hold the chunks that consecutive samples touch, so that each is decoded once.
void ArraySource::plan_for_chunks() {
  const ArrayInfo& info = array_->info();
  const Shape counts = tile_counts(info.shape, info.chunks);
  Index chunks = 1;
  bool is_revisited = false;
  for (Index axis = 0; axis < std::ssize(counts); ++axis) {
    if (is_among(channel_axes_, axis) || is_revisited) chunks *= counts[axis];
    is_revisited = is_revisited || (!is_among(channel_axes_, axis) && info.chunks[axis] > 1);
  }
  needs_staging_ =
      chunks > 1 && 2 * chunks * element_count(info.chunks) * info.type.bytes > largest_cache_bytes;
  array_->keep_chunks(needs_staging_ ? 0 : chunks);
}

void ArraySource::stage(const samples::Team& team, const std::vector<Index>& owners) {
  if (needs_staging_) staging_ = std::make_unique<Staging>(team, *this, owners);
}

kernels::Rows ArraySource::decode(const std::vector<Box>& samples, Bands bands,
                                  kernels::Buffer& buffer) const {
  // Values go from the array, through a conversion and a rearrangement where needed, to `rows`.
  const ArrayInfo& info = array_->info();
  const Index channels = bands.count * band_width();
  const bool is_rearranged = channels > 1 && channel_axes_[0] < std::ssize(sample_shape_);
  const bool is_converted = info.type != type_of(precision_);
  const Index bytes = kernels::bytes_per_value(precision_);
  Index count = 0;
  for (const Box& box : samples) count += element_count(box.extent);
  const Index area = count * channels * bytes;
  std::byte* const rows = buffer.reserve(area * (1 + Index{is_rearranged} + Index{is_converted}));
  std::byte* next = rows;
  for (Box box : samples) {
    for (const Index axis : channel_axes_) box = with_axis(box, axis, info.shape[axis]);
    if (!channel_axes_.empty()) {
      box.start[channel_axes_[0]] = bands.first;
      box.extent[channel_axes_[0]] = bands.count;
    }
    std::byte* const converted = is_rearranged ? rows + area : next;
    std::byte* const stored = is_converted ? rows + (is_rearranged ? 2 : 1) * area : converted;
    array_->read(box, stored);
    if (is_converted) widen(stored, info.type, element_count(box.extent), precision_, converted);
    if (is_rearranged)
      copy_strided(converted, dense_strides(box.extent, bytes), box.extent, bytes, next,
                   strides_by_sample(box.extent, channel_axes_, bytes, channels * bytes));
    next += element_count(box.extent) * bytes;
  }
  const kernels::Rows result{rows, precision_, channels, count};
  unpack(packing_, rows, result, bands.first * band_width());
  return result;
}

kernels::Rows ArraySource::read(Index first, Index count, kernels::Buffer& buffer) const {
  return staging_ ? staging_->read(first, count, buffer)
                  : decode(boxes_of_range(sample_shape_, first, count), {0, band_count()}, buffer);
}

ArraySource::Positions ArraySource::positions() const {
  const Coordinates all = array_->axis_coordinates();
  const Shape& shape = array_->info().shape;
  Positions found;
  for (Index axis = 0; axis < std::ssize(all); ++axis) {
    if (all.size() != shape.size() || (all[axis] && !fits_axis(*all[axis], shape[axis])))
      throw InputError(
          fmt::format("{}: its coordinates do not go with the shape {}; give one for each axis, "
                      "with a finite position for each entry",
                      name(), shape_text(shape)));
    if (!is_among(channel_axes_, axis)) {
      found.samples.push_back(all[axis]);
    } else if (shape[axis] == channels_ && all[axis]) {
      found.channels = all[axis];
    }
  }
  if (std::ranges::none_of(found.samples, [](const auto& one) { return one.has_value(); }))
    found.samples.clear();
  return found;
}

std::string ArraySource::describe_sample(Index sample) const {
  if (sample_shape_.size() == 1) return std::to_string(sample);
  return fmt::format("({})", fmt::join(coordinates(sample_shape_, sample), ", "));
}

std::vector<std::string> ArraySource::notes() const {
  if (packing_.steps.empty()) return {};
  return {fmt::format("{}: {}", name(), fmt::join(packing_.steps, ", "))};
}

}  // namespace orthant::io
