#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/catalog.hpp"
#include "kernels/block.hpp"

/// What the formats built on HDF5 mean by their names and attributes.
namespace orthant::io {

/// The dataset that a format's layout marks as the main one, among those of two or more axes.
std::optional<std::string> conventional_dataset(hid_t file, const std::vector<Entry>& candidates);

/// The channel axes that a format's layout marks; empty if it marks none.
std::vector<Index> conventional_channel_axes(hid_t dataset);

/// From stored values to physical ones: fill values become NaN, and the rest are scaled.
class Unpacking {
 public:
  Unpacking() = default;
  Unpacking(hid_t dataset, Index channels);

  /// @param rows Sample by sample, from this channel on.
  void apply(void* values, const kernels::Rows& rows, Index first_channel) const;
  /// In words; empty if nothing is done.
  const std::vector<std::string>& steps() const { return steps_; }
  /// On an offset, float32 would round small values away.
  bool needs_float64() const { return offset_ != 0; }

 private:
  std::vector<double> fills_;
  std::vector<double> factors_;  ///< Per channel.
  double offset_ = 0;
  double wrap_ = 0;  ///< Added to negative values, for unsigned ones stored as signed.
  std::vector<std::string> steps_;
};

}  // namespace orthant::io
