#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/dataset_source.hpp"
#include "io/fill_values.hpp"
#include "io/output_file.hpp"

namespace orthant::io {

/// Each includes both ends; an open one ends at `open_end`.
using Ranges = std::vector<std::pair<Index, Index>>;
constexpr Index open_end = -1;

/// What the user says of the input.
struct InputSpec {
  /// Each FILE or FILE:/dataset.
  std::vector<std::string> locations;
  ChannelAxes channel_axes;
  /// By default they are joined along samples.
  std::optional<bool> joins_channels;
  /// Besides those that the files declare, and the customary ones.
  std::optional<double> fill_value;
  /// Empty for all.
  Ranges channels;
  /// One for all inputs, or one for each.
  std::vector<std::string> masks;
  std::vector<std::string> fit_masks;

  /// Every file that is read.
  std::vector<std::string> files() const;
};

/// `0`, `2,3` or `none`, as `--channel-axis` spells them. Throws `InputError`.
std::vector<Index> parse_axes(const std::string& text);
std::string format_axes(const std::vector<Index>& axes);
/// `0-99,120`, for this option.
Ranges parse_ranges(const std::string& option, const std::string& text);
/// Flags the numbers below `count` that some range holds. Throws `InputError` for one beyond.
std::vector<std::uint8_t> flags_of(const Ranges& ranges, Index count, const std::string& place,
                                   const std::string& option);

/// One or more datasets as one source, with their masks.
class Input : public samples::Source {
 public:
  /// Local. Throws `InputError`.
  Input(const InputSpec& spec, int rank, int ranks);
  /// See `DatasetSource::stage`. Collective.
  void stage(const samples::Team& team);

  Index channels() const override { return channels_; }
  const samples::Share& share() const override { return share_; }
  kernels::Rows read(Index first, Index count, kernels::Buffer& buffer) const override;
  std::vector<samples::Role> roles(Index first, Index count) const override;
  std::vector<Index> unwanted_channels() const override { return unwanted_; }
  std::string name() const override;
  std::string describe_sample(Index sample) const override;
  std::vector<std::string> notes() const override;

  const std::vector<DatasetSource>& parts() const { return parts_; }
  std::vector<std::string> names() const;
  /// The inputs' own, or the inputs' names where each is a channel; else empty.
  std::vector<std::string> channel_names() const;
  /// The arrays that hold a row per sample: one, or one for each input if their shapes differ.
  std::vector<SampleArray> arrays(const std::string& path, Index width, Precision precision) const;
  /// The same for all the channels, with the inputs' own order of axes.
  std::vector<SampleArray> arrays_like_input(const std::string& path, Precision precision) const;
  /// The narrowest that holds the values exactly.
  Precision precision() const { return precision_; }

 private:
  struct Mask {
    DatasetSource values;
    samples::Role role_of_zeros;
    Index first_sample;
  };

  void choose_channels(const InputSpec& spec);
  kernels::Rows read_joined(Index first, Index count, kernels::Buffer& buffer) const;
  void add_masks(const std::vector<std::string>& locations, samples::Role role_of_zeros);

  bool joins_channels_;
  std::vector<DatasetSource> parts_;
  std::vector<Index> first_samples_;  ///< Of each part.
  std::vector<Mask> masks_;
  std::vector<Index> unwanted_;
  FillValues fill_values_;
  std::vector<std::string> notes_;
  Index channels_ = 0;
  Precision precision_ = Precision::float32;
  samples::Share share_;
};

}  // namespace orthant::io
