#include "io/dataset_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <orthant/error.hpp>

#include "io/boxes.hpp"
#include "io/readability.hpp"
#include "kernels/layout.hpp"

namespace orthant::io {
namespace {

Handle open_checked(hid_t file, const std::string& path, const std::string& place) {
  Handle dataset(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
  require_readable(dataset, place);
  const Shape shape = shape_of(dataset);
  double values = 1;
  for (const Index extent : shape) values *= static_cast<double>(static_cast<hsize_t>(extent));
  if (shape.size() < 2 || values == 0)
    throw InputError(fmt::format("{}: has the shape {}; name a dataset of samples x channels",
                                 place, describe(shape)));
  if (values > 1e17)
    throw InputError(fmt::format("{}: declares {:.3g} values, which no file holds; it is damaged",
                                 place, values));
  return dataset;
}

/// Access with a cache for the chunks that consecutive samples touch, so that each is decoded once.
Handle chunk_access(hid_t dataset, Index channel_axis, Index value_bytes) {
  Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  const Handle creation(H5Dget_create_plist(dataset));
  if (H5Pget_layout(creation) != H5D_CHUNKED || H5Pget_nfilters(creation) == 0) return access;
  const Shape shape = shape_of(dataset);
  std::vector<hsize_t> chunk(shape.size());
  H5Pget_chunk(creation, static_cast<int>(chunk.size()), chunk.data());
  std::size_t chunks = 2;
  std::size_t chunk_bytes = value_bytes;
  bool revisited = false;
  for (Index axis = 0; axis < std::ssize(shape); ++axis) {
    const auto extent = static_cast<Index>(chunk[axis]);
    if (axis == channel_axis || revisited) chunks *= kernels::ceil_div(shape[axis], extent);
    revisited = revisited || (axis != channel_axis && extent > 1);
    chunk_bytes *= extent;
  }
  H5Pset_chunk_cache(access, std::min<std::size_t>(16 * chunks + 1, 4'000'037),
                     chunks * chunk_bytes, 0);
  return access;
}

}  // namespace

DatasetSource::DatasetSource(const Location& location, std::optional<Index> channel_axis, int rank,
                             int ranks)
    : file_(open_for_reading(location.file)),
      path_(choose_dataset(file_, location)),
      name_(location.file + ":" + path_),
      dataset_(open_checked(file_, path_, name_)),
      decoder_(Handle(H5Dget_type(dataset_))),
      sample_shape_(shape_of(dataset_)) {
  channel_axis_ = choose_channel_axis(name_, sample_shape_, axis_names(dataset_), channel_axis);
  channels_ = sample_shape_[channel_axis_];
  sample_shape_.erase(sample_shape_.begin() + channel_axis_);
  share_ = samples::Share::even(element_count(sample_shape_), channels_, rank, ranks);
  const Handle access = chunk_access(dataset_, channel_axis_, decoder_.value_bytes);
  dataset_ = {};  // an open dataset would keep its first cache
  dataset_ = Handle(H5Dopen2(file_, path_.c_str(), access));
}

kernels::Rows DatasetSource::read(Index first, Index count, kernels::Buffer& buffer) const {
  // Values go from the file, through a conversion and a transposition where needed, to `rows`.
  const bool is_transposed = channel_axis_ < std::ssize(sample_shape_);
  const bool is_converted = decoder_.convert != nullptr;
  const Index bytes = kernels::bytes_per_value(decoder_.precision);
  const Index area = count * channels_ * bytes;
  std::byte* const rows = buffer.reserve(area * (is_transposed || is_converted ? 3 : 1));
  std::byte* next = rows;
  for (const Box& samples : boxes_of_range(sample_shape_, first, count)) {
    const Box box = samples.with_axis(channel_axis_, channels_);
    std::byte* const converted = is_transposed ? rows + area : next;
    std::byte* const stored = is_converted ? rows + 2 * area : converted;
    if (const auto lock = lock_hdf5();
        H5Dread(dataset_, decoder_.memory_type, make_space(box.extent), box.select_in(dataset_),
                H5P_DEFAULT, stored) < 0)
      throw InputError(
          fmt::format("{}: the data is damaged or unreadable; copy the file again", name_));
    if (is_converted) decoder_.convert(stored, box.size(), converted);
    if (is_transposed) {
      const Index inner = element_count(std::span(samples.extent).subspan(channel_axis_));
      kernels::with_type(decoder_.precision, [&]<class T>(T) {
        for (Index at = 0; at < box.size(); at += inner * channels_)
          kernels::layout<T>().transpose(reinterpret_cast<T*>(converted) + at, inner, channels_,
                                         inner, reinterpret_cast<T*>(next) + at, channels_);
      });
    }
    next += box.size() * bytes;
  }
  return {rows, decoder_.precision, channels_, count};
}

std::string DatasetSource::describe_sample(Index sample) const {
  if (sample_shape_.size() == 1) return std::to_string(sample);
  return fmt::format("({})", fmt::join(coordinates(sample_shape_, sample), ", "));
}

}  // namespace orthant::io
