#pragma once

#include <memory>
#include <optional>

#include "io/boxes.hpp"
#include "io/catalog.hpp"
#include "io/conventions.hpp"
#include "io/decoder.hpp"
#include "samples/source.hpp"

namespace orthant::io {

/// The axes that hold the channels. None given leaves it to the file; an empty list means that the
/// dataset is one channel.
using ChannelAxes = std::optional<std::vector<Index>>;

/// A dataset as samples: some axes are the channels, and all others, row by row, are samples.
/// Each rank opens the file itself, without a lock, and reads only its share.
class DatasetSource : public samples::Source {
 public:
  enum class Values { physical, stored };

  /// Local. Throws `InputError`.
  DatasetSource(const Location& location, const ChannelAxes& channel_axes, int rank, int ranks,
                Values values = Values::physical);

  /// Where consecutive samples touch more chunks than a cache can hold, as when a chunk is a whole
  /// band, the ranks decode disjoint chunks now and exchange them into scratch files. Collective.
  /// @param owners Rank r will read the samples from owners[r] to owners[r + 1].
  void stage(const samples::Team& team, const std::vector<Index>& owners);

  Index channels() const override { return channels_; }
  const samples::Share& share() const override { return share_; }
  kernels::Rows read(Index first, Index count, kernels::Buffer& buffer) const override;
  std::string name() const override { return name_; }
  std::string describe_sample(Index sample) const override;
  std::vector<std::string> notes() const override;

  Precision precision() const { return decoder_.precision; }
  const Shape& sample_shape() const { return sample_shape_; }
  const std::vector<Index>& channel_axes() const { return channel_axes_; }
  hid_t dataset() const { return dataset_; }

 private:
  /// A range along the first channel axis; the other channel axes are taken whole.
  struct Bands {
    Index first = 0;
    Index count = 1;
  };
  struct Staging {
    samples::ScratchFile file;
    Index first_sample;
    Index samples;
    Index bands_per_group;
  };

  Index band_count() const { return channel_axes_.empty() ? 1 : shape_[channel_axes_[0]]; }
  Index band_width() const { return channels_ / band_count(); }
  void open_with_cache();
  kernels::Rows decode(Index first, Index count, Bands bands, kernels::Buffer& buffer) const;
  kernels::Rows read_staged(Index first, Index count, kernels::Buffer& buffer) const;

  Handle file_;
  std::string name_;
  Handle dataset_;
  Decoder decoder_;
  Shape shape_;
  Shape chunk_;  ///< Empty unless the dataset needs staging.
  std::vector<Index> channel_axes_;
  Index channels_ = 1;
  Shape sample_shape_;
  Unpacking unpacking_;
  samples::Share share_;
  std::unique_ptr<Staging> staging_;
};

}  // namespace orthant::io
