#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <orthant/array.hpp>
#include <string>
#include <utility>
#include <vector>

namespace orthant {

/// An array, or where to find one: FILE or FILE:/dataset.
struct Data {
  std::string location;
  std::shared_ptr<Array> array;

  // Implicit, so that a list may hold both kinds.
  Data(std::string where) : location(std::move(where)) {}
  Data(const char* where) : location(where) {}
  template <std::derived_from<Array> Kind>
  Data(std::shared_ptr<Kind> values) : array(std::move(values)) {}
};

/// Includes both ends; an open range has no last.
struct Range {
  Index first = 0;
  std::optional<Index> last;
};
using Ranges = std::vector<Range>;

enum class Join { samples, channels };

/// The data, and how to read it. Some axes are the channels, and all others, row by row, are the
/// samples.
struct Input {
  std::vector<Data> arrays;
  /// By default those that the array names, or else the last. None makes an array one channel.
  std::optional<std::vector<Index>> channel_axes;
  /// By default along samples.
  std::optional<Join> join;
  /// Means no value, besides those that the arrays declare and the customary ones.
  std::optional<double> fill_value;
  /// The channels to fit; empty for all. `apply` and `rebuild` use the model's.
  Ranges channels;
  /// In the samples' shape: one for all arrays, or one for each. Samples at a zero get NaN sources.
  std::vector<Data> masks;
  /// Samples at a zero only stay out of the fit.
  std::vector<Data> fit_masks;
  /// Whether each rank gives only its own samples and masks, which follow each other in rank
  /// order. Otherwise all ranks give the same arrays, and each reads its share.
  bool is_spread = false;
  /// Further channels to fit, by name or position: "Fz,C3-C4" or "450-900nm".
  std::string named_channels;
  /// Whether the masks keep the samples at their zeros instead. A NaN never keeps one.
  bool invert_masks = false;
  bool invert_fit_masks = false;
};

}  // namespace orthant
