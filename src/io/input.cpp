#include "io/input.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <orthant/error.hpp>
#include <sstream>

#include "io/labels.hpp"

namespace orthant::io {
namespace {

/// Calls `body(from, count, at)` for what a stretch of samples has of `length` from `start`.
template <class Body>
void for_overlap(Index first, Index count, Index start, Index length, const Body& body) {
  const Index begin = std::max(first, start);
  const Index end = std::min(first + count, start + length);
  if (begin < end) body(begin - start, end - begin, begin - first);
}

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

}  // namespace

std::vector<Index> parse_axes(const std::string& text) {
  std::vector<Index> axes;
  if (text == "none") return axes;
  std::istringstream stream(text + ",");
  for (char comma = 0; stream.peek() != EOF;)
    if (!(stream >> axes.emplace_back() >> comma) || comma != ',')
      throw InputError(fmt::format("--channel-axis {}: give axes such as 0 or 2,3, or none", text));
  return axes;
}

std::string format_axes(const std::vector<Index>& axes) {
  return axes.empty() ? "none" : fmt::format("{}", fmt::join(axes, ","));
}

Ranges parse_ranges(const std::string& option, const std::string& text) {
  Ranges ranges;
  std::istringstream stream(text + ",");
  for (char mark = 0; stream.peek() != EOF;) {
    auto& [low, high] = ranges.emplace_back();
    stream >> low >> mark;
    high = low;
    const bool is_open = mark == '-' && stream.peek() == ',';
    if (is_open) high = open_end;
    if (mark == '-') (is_open ? stream : stream >> high) >> mark;
    if (!stream || mark != ',' || low < 0 || (high < low && !is_open))
      throw InputError(fmt::format("{} {}: give numbers or rising ranges from 0, such as 0,2-5,9-",
                                   option, text));
  }
  return ranges;
}

std::vector<std::uint8_t> flags_of(const Ranges& ranges, Index count, const std::string& place,
                                   const std::string& option) {
  std::vector<std::uint8_t> flags(count);
  for (const auto& [low, high] : ranges) {
    if (std::max(low, high) >= count)
      throw InputError(
          fmt::format("{}: {} names {}, and there are only 0 to {}; choose among those", place,
                      option, std::max(low, high), count - 1));
    std::fill(flags.begin() + low, high == open_end ? flags.end() : flags.begin() + high + 1, 1);
  }
  return flags;
}

std::vector<std::string> InputSpec::files() const {
  std::vector<std::string> paths;
  for (const auto* list : {&locations, &masks, &fit_masks})
    for (const std::string& location : *list) paths.push_back(Location::parse(location).file);
  return paths;
}

Input::Input(const InputSpec& spec, int rank, int ranks)
    : joins_channels_(spec.joins_channels.value_or(false)) {
  Index samples = 0;
  for (const std::string& location : spec.locations) {
    const DatasetSource& part =
        parts_.emplace_back(Location::parse(location), spec.channel_axes, rank, ranks);
    const DatasetSource& first = parts_.front();
    if (joins_channels_ && part.sample_shape() != first.sample_shape())
      throw InputError(fmt::format(
          "{} has samples of the shape {}, and {} of {}; they cannot be joined along channels",
          part.name(), describe(part.sample_shape()), first.name(),
          describe(first.sample_shape())));
    if (!joins_channels_ && part.channels() != first.channels())
      throw InputError(fmt::format(
          "{} has {} channels, and {} has {}; to set them side by side, give --join channels",
          part.name(), part.channels(), first.name(), first.channels()));
    first_samples_.push_back(joins_channels_ ? 0 : samples);
    samples = first_samples_.back() + part.share().total_samples;
    channels_ = part.channels() + (joins_channels_ ? channels_ : 0);
    precision_ = std::max(precision_, part.precision());
  }
  if (!joins_channels_ && parts_.size() > 1) {
    const std::vector<std::string> names = io::channel_names(parts_[0]);
    for (const DatasetSource& part : parts_)
      require_same_order(names, parts_[0].name(), io::channel_names(part), part.name());
  }
  share_ = samples::Share::even(samples, channels_, rank, ranks);
  add_masks(spec.fit_masks, samples::Role::unfitted);
  add_masks(spec.masks, samples::Role::masked);
  if (channels_ == 1 && parts_.size() > 1 && !spec.joins_channels)
    throw InputError(
        name() + ": each input has one channel; to set them side by side, give --join channels");
  choose_channels(spec);
}

void Input::choose_channels(const InputSpec& spec) {
  std::vector<std::uint8_t> is_wanted(channels_, 1);
  if (!spec.channels.empty()) is_wanted = flags_of(spec.channels, channels_, name(), "--channels");
  for (Index i = 0, first = 0; first < channels_ && spec.channels.empty();
       first += parts_[i++].channels()) {
    const auto index = read_number(parts_[i].dataset(), "index_channel");
    if (index != 0 || parts_[i].channel_axes() != std::vector<Index>{1}) continue;
    is_wanted[first] = 0;
    notes_.push_back(fmt::format(
        "channel {} rises evenly, as a time column does; left out, unless --channels names it",
        first));
  }
  std::vector<Index> wanted;
  for (Index j = 0; j < channels_; ++j) (is_wanted[j] != 0 ? wanted : unwanted_).push_back(j);
  fill_values_ = FillValues(std::move(wanted), spec.fill_value);
  if (!joins_channels_ || parts_.size() == 1) return;
  std::vector<std::string> order;
  for (const DatasetSource& part : parts_)
    order.push_back(fmt::format("{} ({})", part.name(), part.channels()));
  constexpr std::size_t most = 16;
  order.resize(std::min(order.size(), most));
  notes_.push_back(fmt::format("the channels come, in this order, from {}{}",
                               fmt::join(order, ", "), parts_.size() > most ? ", ..." : ""));
}

void Input::add_masks(const std::vector<std::string>& locations, samples::Role role_of_zeros) {
  const std::size_t count = joins_channels_ ? 1 : parts_.size();
  if (locations.size() > 1 && locations.size() != count)
    throw InputError(
        fmt::format("there are {} masks for {} inputs; give one for all, or one for each",
                    locations.size(), count));
  const auto open = [](const std::string& location) {
    return DatasetSource(Location::parse(location), std::vector<Index>(), 0, 1,
                         DatasetSource::Values::stored);
  };
  if (locations.size() == 1 && count > 1) {
    // One mask may also cover the joined samples.
    DatasetSource mask = open(locations[0]);
    if (mask.sample_shape().size() == parts_[0].sample_shape().size() &&
        mask.share().total_samples == share_.total_samples &&
        std::equal(mask.sample_shape().begin() + 1, mask.sample_shape().end(),
                   parts_[0].sample_shape().begin() + 1)) {
      masks_.push_back({std::move(mask), role_of_zeros, 0});
      return;
    }
  }
  for (std::size_t i = 0; i < count && !locations.empty(); ++i) {
    DatasetSource mask = open(locations[i % locations.size()]);
    if (without_ones(mask.sample_shape()) != without_ones(parts_[i].sample_shape()))
      throw InputError(fmt::format(
          "{}: the mask has the shape {}, and the samples of {} have {}; make them agree",
          mask.name(), describe(mask.sample_shape()), parts_[i].name(),
          describe(parts_[i].sample_shape())));
    masks_.push_back({std::move(mask), role_of_zeros, first_samples_[i]});
  }
}

void Input::stage(const samples::Team& team) {
  std::vector<Index> starts = team.comm.all_gather(share_.start(share_.first_block));
  starts.push_back(share_.total_samples);
  const auto stage_one = [&](DatasetSource& part, Index first_sample) {
    std::vector<Index> owners = starts;
    for (Index& owner : owners)
      owner = std::clamp<Index>(owner - first_sample, 0, part.share().total_samples);
    part.stage(team, owners);
  };
  for (std::size_t i = 0; i < parts_.size(); ++i) stage_one(parts_[i], first_samples_[i]);
  for (Mask& mask : masks_) stage_one(mask.values, mask.first_sample);
}

kernels::Rows Input::read(Index first, Index count, kernels::Buffer& buffer) const {
  const kernels::Rows rows = read_joined(first, count, buffer);
  fill_values_.replace_by_nan(buffer.data(), rows);
  return rows;
}

kernels::Rows Input::read_joined(Index first, Index count, kernels::Buffer& buffer) const {
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    const Index from = first - first_samples_[i];
    if (parts_[i].channels() == channels_ && from >= 0 &&
        from + count <= parts_[i].share().total_samples)
      return parts_[i].read(from, count, buffer);
  }
  kernels::with_type(precision_, [&]<class T>(T) {
    T* column = buffer.reserve_for<T>(count * channels_);
    kernels::Buffer part_buffer;
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      for_overlap(first, count, first_samples_[i], parts_[i].share().total_samples,
                  [&](Index from, Index n, Index at) {
                    kernels::copy_rows(parts_[i].read(from, n, part_buffer),
                                       column + at * channels_, channels_);
                  });
      if (joins_channels_) column += parts_[i].channels();
    }
  });
  return {buffer.data(), precision_, channels_, count};
}

std::vector<samples::Role> Input::roles(Index first, Index count) const {
  std::vector<samples::Role> result(masks_.empty() ? 0 : count, samples::Role::fitted);
  kernels::Buffer buffer;
  for (const Mask& mask : masks_) {
    for_overlap(first, count, mask.first_sample, mask.values.share().total_samples,
                [&](Index from, Index n, Index at) {
                  const kernels::Rows values = mask.values.read(from, n, buffer);
                  for (Index t = 0; t < n; ++t)
                    if (!(std::abs(values.at(t, 0)) > 0)) result[at + t] = mask.role_of_zeros;
                });
  }
  return result;
}

std::string Input::name() const {
  return parts_.size() == 1 ? parts_[0].name()
                            : fmt::format("{} and {} more", parts_[0].name(), parts_.size() - 1);
}

std::vector<std::string> Input::names() const {
  std::vector<std::string> all;
  for (const DatasetSource& part : parts_) all.push_back(part.name());
  return all;
}

std::vector<std::string> Input::channel_names() const {
  if (parts_[0].channels() == channels_) return io::channel_names(parts_[0]);
  std::vector<std::string> all;
  for (const DatasetSource& part : parts_) {
    const Location location = Location::parse(part.name());
    std::vector<std::string> own = io::channel_names(part);
    if (own.empty() && part.channels() == 1)
      own = {std::filesystem::path(location.file).filename().string() +
             (location.dataset == "/x" ? "" : ":" + location.dataset.value_or(""))};
    if (own.empty()) return {};
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

std::string Input::describe_sample(Index sample) const {
  if (joins_channels_ || parts_.size() == 1) return parts_[0].describe_sample(sample);
  const Index i = std::upper_bound(first_samples_.begin(), first_samples_.end(), sample) -
                  first_samples_.begin() - 1;
  return parts_[i].describe_sample(sample - first_samples_[i]) + " of " + parts_[i].name();
}

std::vector<std::string> Input::notes() const {
  std::vector<std::string> all = notes_;
  for (const DatasetSource& part : parts_)
    for (const std::string& note : part.notes()) all.push_back(note);
  return all;
}

std::vector<SampleArray> Input::arrays(const std::string& path, Index width,
                                       Precision precision) const {
  Shape shape = parts_[0].sample_shape();
  if (std::all_of(parts_.begin(), parts_.end(),
                  [&](const auto& part) { return part.sample_shape() == shape; })) {
    shape[0] *= share_.total_samples / element_count(shape);
    return {{path, shape, width, precision}};
  }
  std::vector<SampleArray> all;
  for (std::size_t i = 0; i < parts_.size(); ++i)
    all.push_back({fmt::format("{}_{}", path, i), parts_[i].sample_shape(), width, precision,
                   first_samples_[i]});
  return all;
}

std::vector<SampleArray> Input::arrays_like_input(const std::string& path,
                                                  Precision precision) const {
  std::vector<SampleArray> all = arrays(path, channels_, precision);
  for (std::size_t i = 0; i < all.size() && parts_[0].channels() == channels_; ++i) {
    all[i].row_axes = parts_[i].channel_axes();
    for (const Index axis : all[i].row_axes)
      all[i].row_shape.push_back(shape_of(parts_[i].dataset())[axis]);
  }
  return all;
}

}  // namespace orthant::io
