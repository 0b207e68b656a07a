#pragma once

#include <optional>

#include "io/catalog.hpp"
#include "io/decoder.hpp"
#include "samples/source.hpp"

namespace orthant::io {

/// An HDF5 dataset as samples: one axis is the channels, and all others, row by row, are samples.
/// Each rank opens the file itself, without a lock, and reads only its share.
class DatasetSource : public samples::Source {
 public:
  /// Local. Throws `InputError`.
  DatasetSource(const Location& location, std::optional<Index> channel_axis, int rank, int ranks);

  Index channels() const override { return channels_; }
  const samples::Share& share() const override { return share_; }
  kernels::Rows read(Index first, Index count, kernels::Buffer& buffer) const override;
  std::string name() const override { return name_; }
  std::string describe_sample(Index sample) const override;

  const Shape& sample_shape() const { return sample_shape_; }
  Index channel_axis() const { return channel_axis_; }
  hid_t dataset() const { return dataset_; }

 private:
  Handle file_;
  std::string path_;
  std::string name_;
  Handle dataset_;
  Decoder decoder_;
  Index channel_axis_ = 0;
  Index channels_ = 0;
  Shape sample_shape_;
  samples::Share share_;
};

}  // namespace orthant::io
