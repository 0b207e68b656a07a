#pragma once

#include <memory>

#include "base/coordinates.hpp"
#include "io/channel_axes.hpp"
#include "io/staging.hpp"
#include "samples/team.hpp"

namespace orthant::io {

/// An array as samples: some axes are the channels, and all others, row by row, are samples.
class ArraySource : public samples::Source {
 public:
  struct Use {
    ChannelAxes channel_axes;
    /// Otherwise values are taken as they are stored.
    bool is_unpacked = true;
    /// False for one rank's part, which may even be empty.
    bool is_whole = true;
  };
  /// A range along the first channel axis; the other channel axes are taken whole.
  struct Bands {
    Index first = 0;
    Index count = 1;
  };

  /// Local. Throws `InputError`.
  ArraySource(std::shared_ptr<Array> array, const Use& use, int rank = 0, int ranks = 1);

  /// Where consecutive samples touch more chunks than a cache can hold, as when a chunk is a whole
  /// band, the ranks decode disjoint chunks now and exchange them into scratch files. Collective.
  /// @param owners Rank r will read the samples from owners[r] to owners[r + 1].
  void stage(const samples::Team& team, const std::vector<Index>& owners);

  Index channels() const override { return channels_; }
  const samples::Share& share() const override { return share_; }
  kernels::Rows read(Index first, Index count, kernels::Buffer& buffer) const override;
  std::string name() const override { return array_->info().name; }
  std::string describe_sample(Index sample) const override;
  std::vector<std::string> notes() const override;

  const Array& array() const { return *array_; }
  Precision precision() const { return precision_; }
  const Shape& sample_shape() const { return sample_shape_; }
  const std::vector<Index>& channel_axes() const { return channel_axes_; }
  std::vector<std::string> channel_names() const { return array_->channel_names(channels_); }
  struct Positions {
    std::optional<Coordinate> channels;
    Coordinates samples;
  };
  /// Throws `InputError` if they do not go with the shape.
  Positions positions() const;

  Index band_count() const {
    return channel_axes_.empty() ? 1 : array_->info().shape[channel_axes_[0]];
  }
  Index band_width() const { return channels_ / band_count(); }
  /// Some bands of the samples in some boxes, sample by sample, straight from the array.
  kernels::Rows decode(const std::vector<Box>& samples, Bands bands, kernels::Buffer& buffer) const;

 private:
  void plan_for_chunks();

  std::shared_ptr<Array> array_;
  std::vector<Index> channel_axes_;
  Index channels_ = 1;
  Shape sample_shape_;
  Packing packing_;
  Precision precision_;
  samples::Share share_;
  bool needs_staging_ = false;
  std::unique_ptr<Staging> staging_;
};

}  // namespace orthant::io
