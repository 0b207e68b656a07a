#pragma once

#include <optional>
#include <orthant/result.hpp>
#include <string>
#include <vector>

#include "io/channel_choice.hpp"
#include "io/container.hpp"
#include "io/fill_values.hpp"

namespace orthant::io {

/// One or more arrays as one source, with their masks.
class JoinedSource : public samples::Source {
 public:
  /// Local. Throws `InputError`.
  JoinedSource(const Input& spec, int rank, int ranks);
  /// See `ArraySource::stage`. Collective.
  void stage(const samples::Team& team);

  Index channels() const override { return channels_; }
  const samples::Share& share() const override { return share_; }
  kernels::Rows read(Index first, Index count, kernels::Buffer& buffer) const override;
  std::vector<samples::Role> roles(Index first, Index count) const override;
  std::vector<Index> unwanted_channels() const override { return unwanted_; }
  std::vector<Index> input_bounds() const override;
  std::string name() const override;
  std::string describe_sample(Index sample) const override;
  std::vector<std::string> notes() const override;

  const std::vector<ArraySource>& parts() const { return parts_; }
  const Reading& reading() const { return reading_; }
  /// All that it draws on.
  std::vector<std::string> files() const;
  /// The arrays that hold a row per sample: one, or one for each input if their shapes differ.
  std::vector<SampleArray> arrays(const std::string& path, Index width) const;
  /// The same for all the channels, with the inputs' own order of axes.
  std::vector<SampleArray> arrays_like_input(const std::string& path) const;
  /// The narrowest that holds the values exactly.
  Precision precision() const { return precision_; }

 private:
  struct Mask {
    ArraySource values;
    samples::Role role_of_rest;
    bool keeps_zeros;
    Index first_sample;
  };

  void read_positions(bool is_whole);
  void choose_channels(const Input& spec);
  kernels::Rows read_joined(Index first, Index count, kernels::Buffer& buffer) const;
  /// Returns their names.
  std::vector<std::string> add_masks(const std::vector<Data>& given, samples::Role role_of_rest,
                                     bool keeps_zeros, bool is_whole);
  /// The arrays' own, or the arrays' names where each is a channel; else empty.
  std::vector<std::string> channel_names() const;

  bool joins_channels_;
  std::vector<ArraySource> parts_;
  std::vector<Index> first_samples_;  ///< Of each part.
  std::vector<Mask> masks_;
  std::vector<Index> unwanted_;
  FillValues fill_values_;
  Reading reading_;
  std::vector<std::string> notes_;
  Index channels_ = 0;
  Precision precision_ = Precision::float32;
  samples::Share share_;
};

}  // namespace orthant::io
