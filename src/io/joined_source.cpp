#include "io/joined_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <orthant/error.hpp>

#include "base/option_text.hpp"
#include "base/units.hpp"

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

JoinedSource::JoinedSource(const Input& spec, int rank, int ranks)
    : joins_channels_(spec.join == Join::channels),
      reading_{.join = spec.join.value_or(Join::samples),
               .channel_axes = spec.channel_axes,
               .fill_value = spec.fill_value,
               .invert_masks = spec.invert_masks,
               .invert_fit_masks = spec.invert_fit_masks} {
  if (spec.invert_masks && spec.masks.empty())
    throw InputError("`invert_masks`: there is no `masks`; give one, or drop it");
  if (spec.invert_fit_masks && spec.fit_masks.empty())
    throw InputError("`invert_fit_masks`: there is no `fit_masks`; give one, or drop it");
  if (spec.arrays.empty()) throw InputError("there is no input; name an array or a file");
  Index samples = 0;
  for (const Data& data : spec.arrays) {
    const ArraySource& part = parts_.emplace_back(
        array_of(data), ArraySource::Use{spec.channel_axes, true, !spec.is_spread});
    reading_.inputs.push_back(part.name());
    const ArraySource& first = parts_.front();
    if (joins_channels_ && part.sample_shape() != first.sample_shape())
      throw InputError(fmt::format(
          "{} has samples of the shape {}, and {} of {}; they cannot be joined along channels",
          part.name(), shape_text(part.sample_shape()), first.name(),
          shape_text(first.sample_shape())));
    if (!joins_channels_ && part.channels() != first.channels())
      throw InputError(fmt::format(
          "{} has {} channels, and {} has {}; to set them side by side, give `join` channels",
          part.name(), part.channels(), first.name(), first.channels()));
    first_samples_.push_back(joins_channels_ ? 0 : samples);
    samples = first_samples_.back() + part.share().total_samples;
    channels_ = part.channels() + (joins_channels_ ? channels_ : 0);
    precision_ = std::max(precision_, part.precision());
  }
  if (!joins_channels_ && parts_.size() > 1) {
    const std::vector<std::string> names = parts_[0].channel_names();
    for (const ArraySource& part : parts_)
      require_same_order(names, parts_[0].name(), part.channel_names(), part.name());
  }
  share_ = samples::Share::even(samples, channels_, rank, ranks);
  reading_.fit_masks =
      add_masks(spec.fit_masks, samples::Role::ineligible, spec.invert_fit_masks, !spec.is_spread);
  reading_.masks = add_masks(spec.masks, samples::Role::masked, spec.invert_masks, !spec.is_spread);
  if (channels_ == 1 && parts_.size() > 1 && !spec.join)
    throw InputError(
        name() + ": each input has one channel; to set them side by side, give `join` channels");
  reading_.channel_names = channel_names();
  read_positions(!spec.is_spread);
  choose_channels(spec);
}

void JoinedSource::read_positions(bool is_whole) {
  auto [own, samples] = parts_[0].positions();
  if (is_whole) reading_.sample_coordinates = std::move(samples);
  for (std::size_t i = 1; i < parts_.size() && own; ++i) {
    const ArraySource& part = parts_[i];
    const std::optional<Coordinate> other = part.positions().channels;
    if (!joins_channels_) {
      const std::string mismatch =
          position_mismatch(own, parts_[0].name(), other, part.name(), channels_);
      if (mismatch.empty()) continue;
      notes_.push_back(mismatch + "; they are fitted as the same channel");
      break;
    }
    const auto factor = other && other->unit.empty() == own->unit.empty()
                            ? unit_factor(*other, *own)
                            : std::nullopt;
    if (!factor) return;
    if (own->values.empty()) own->values = positions_of(*own, parts_[0].channels());
    for (Index j = 0; j < part.channels(); ++j) own->values.push_back(other->at(j) * *factor);
  }
  reading_.channel_coordinate = std::move(own);
}

void JoinedSource::choose_channels(const Input& spec) {
  const bool is_chosen = !spec.channels.empty() || !spec.named_channels.empty();
  std::vector<std::uint8_t> is_wanted(channels_, 1);
  if (is_chosen) is_wanted = flags_of(spec.channels, channels_, name(), "channels");
  if (!spec.named_channels.empty())
    std::ranges::transform(
        chosen_channels(spec.named_channels, reading_, channels_, name(), notes_), is_wanted,
        is_wanted.begin(), std::bit_or<std::uint8_t>());
  for (Index i = 0, first = 0; first < channels_ && !is_chosen; first += parts_[i++].channels()) {
    if (!parts_[i].array().info().has_index_channel ||
        parts_[i].channel_axes() != std::vector<Index>{1})
      continue;
    is_wanted[first] = 0;
    const Coordinates& own = parts_[i].array().info().coordinates;
    const bool is_named = !own.empty() && own[0] && is_axis(*own[0]);
    notes_.push_back(fmt::format("channel {} {}; left out, unless `channels` names it", first,
                                 is_named ? "holds the samples' " + coordinate_text(*own[0])
                                          : "runs evenly, as a time column does"));
  }
  std::vector<Index> wanted;
  for (Index j = 0; j < channels_; ++j) (is_wanted[j] != 0 ? wanted : unwanted_).push_back(j);
  fill_values_ = FillValues(std::move(wanted), spec.fill_value);
  if (!joins_channels_ || parts_.size() == 1) return;
  std::vector<std::string> order;
  for (const ArraySource& part : parts_)
    order.push_back(fmt::format("{} ({})", part.name(), part.channels()));
  constexpr std::size_t most = 16;
  order.resize(std::min(order.size(), most));
  notes_.push_back(fmt::format("the channels come, in this order, from {}{}",
                               fmt::join(order, ", "), parts_.size() > most ? ", ..." : ""));
}

std::vector<std::string> JoinedSource::add_masks(const std::vector<Data>& given,
                                                 samples::Role role_of_rest, bool keeps_zeros,
                                                 bool is_whole) {
  const std::size_t count = joins_channels_ ? 1 : parts_.size();
  if (given.size() > 1 && given.size() != count)
    throw InputError(
        fmt::format("there are {} masks for {} inputs; give one for all, or one for each",
                    given.size(), count));
  std::vector<std::shared_ptr<Array>> opened;
  std::vector<std::string> names;
  const ArraySource::Use flat{std::vector<Index>(), false, is_whole};
  for (const Data& data : given) {
    const std::string name = ArraySource(opened.emplace_back(array_of(data)), flat).name();
    names.push_back(data.location.empty() ? name : data.location);
  }
  if (given.size() == 1 && count > 1) {
    // One mask may also cover the joined samples.
    ArraySource mask(opened[0], flat);
    if (mask.sample_shape().size() == parts_[0].sample_shape().size() &&
        mask.share().total_samples == share_.total_samples &&
        std::equal(mask.sample_shape().begin() + 1, mask.sample_shape().end(),
                   parts_[0].sample_shape().begin() + 1)) {
      masks_.push_back({std::move(mask), role_of_rest, keeps_zeros, 0});
      return names;
    }
  }
  for (std::size_t i = 0; i < count && !given.empty(); ++i) {
    ArraySource mask(opened[i % opened.size()], flat);
    if (without_ones(mask.sample_shape()) != without_ones(parts_[i].sample_shape()))
      throw InputError(fmt::format(
          "{}: the mask has the shape {}, and the samples of {} have {}; make them agree",
          mask.name(), shape_text(mask.sample_shape()), parts_[i].name(),
          shape_text(parts_[i].sample_shape())));
    masks_.push_back({std::move(mask), role_of_rest, keeps_zeros, first_samples_[i]});
  }
  return names;
}

void JoinedSource::stage(const samples::Team& team) {
  std::vector<Index> starts = team.comm.all_gather(share_.start(share_.first_block));
  starts.push_back(share_.total_samples);
  const auto stage_one = [&](ArraySource& part, Index first_sample) {
    std::vector<Index> owners = starts;
    for (Index& owner : owners)
      owner = std::clamp<Index>(owner - first_sample, 0, part.share().total_samples);
    part.stage(team, owners);
  };
  for (std::size_t i = 0; i < parts_.size(); ++i) stage_one(parts_[i], first_samples_[i]);
  for (Mask& mask : masks_) stage_one(mask.values, mask.first_sample);
}

kernels::Rows JoinedSource::read(Index first, Index count, kernels::Buffer& buffer) const {
  const kernels::Rows rows = read_joined(first, count, buffer);
  fill_values_.replace_by_nan(buffer.data(), rows);
  return rows;
}

kernels::Rows JoinedSource::read_joined(Index first, Index count, kernels::Buffer& buffer) const {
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

std::vector<samples::Role> JoinedSource::roles(Index first, Index count) const {
  std::vector<samples::Role> result(masks_.empty() ? 0 : count, samples::Role::fitted);
  kernels::Buffer buffer;
  for (const Mask& mask : masks_) {
    for_overlap(first, count, mask.first_sample, mask.values.share().total_samples,
                [&](Index from, Index n, Index at) {
                  const kernels::Rows values = mask.values.read(from, n, buffer);
                  for (Index t = 0; t < n; ++t)
                    if (const double value = values.at(t, 0);
                        std::isnan(value) || (value == 0) != mask.keeps_zeros)
                      result[at + t] = mask.role_of_rest;
                });
  }
  return result;
}

std::vector<Index> JoinedSource::input_bounds() const {
  std::vector<Index> bounds = joins_channels_ ? std::vector<Index>{0} : first_samples_;
  bounds.push_back(share_.total_samples);
  return bounds;
}

std::string JoinedSource::name() const {
  return parts_.size() == 1 ? parts_[0].name()
                            : fmt::format("{} and {} more", parts_[0].name(), parts_.size() - 1);
}

std::vector<std::string> JoinedSource::files() const {
  std::vector<std::string> all;
  for (const ArraySource& part : parts_)
    std::ranges::copy(part.array().files(), std::back_inserter(all));
  for (const Mask& mask : masks_)
    std::ranges::copy(mask.values.array().files(), std::back_inserter(all));
  return all;
}

std::vector<std::string> JoinedSource::channel_names() const {
  if (parts_[0].channels() == channels_) return parts_[0].channel_names();
  std::vector<std::string> all;
  for (const ArraySource& part : parts_) {
    const std::string file = std::filesystem::path(part.array().info().file).filename();
    std::vector<std::string> own = part.channel_names();
    if (own.empty() && part.channels() == 1 && !file.empty()) {
      const std::size_t at = part.name().find(file + ":/");
      own = {at == std::string::npos || part.name().ends_with(file + ":/x")
                 ? file
                 : part.name().substr(at)};
    }
    if (own.empty()) return {};
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

std::string JoinedSource::describe_sample(Index sample) const {
  if (joins_channels_ || parts_.size() == 1) return parts_[0].describe_sample(sample);
  const Index i = std::upper_bound(first_samples_.begin(), first_samples_.end(), sample) -
                  first_samples_.begin() - 1;
  return parts_[i].describe_sample(sample - first_samples_[i]) + " of " + parts_[i].name();
}

std::vector<std::string> JoinedSource::notes() const {
  std::vector<std::string> all = notes_;
  for (const ArraySource& part : parts_)
    for (const std::string& note : part.notes()) all.push_back(note);
  return all;
}

std::vector<SampleArray> JoinedSource::arrays(const std::string& path, Index width) const {
  Shape shape = parts_[0].sample_shape();
  if (std::all_of(parts_.begin(), parts_.end(),
                  [&](const auto& part) { return part.sample_shape() == shape; })) {
    shape[0] *= share_.total_samples / element_count(shape);
    return {{path, shape, width}};
  }
  std::vector<SampleArray> all;
  for (std::size_t i = 0; i < parts_.size(); ++i)
    all.push_back(
        {fmt::format("{}_{}", path, i), parts_[i].sample_shape(), width, first_samples_[i]});
  return all;
}

std::vector<SampleArray> JoinedSource::arrays_like_input(const std::string& path) const {
  std::vector<SampleArray> all = arrays(path, channels_);
  for (std::size_t i = 0; i < all.size() && parts_[0].channels() == channels_; ++i) {
    all[i].row_axes = parts_[i].channel_axes();
    for (const Index axis : all[i].row_axes)
      all[i].row_shape.push_back(parts_[i].array().info().shape[axis]);
  }
  return all;
}

}  // namespace orthant::io
