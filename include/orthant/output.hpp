#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <orthant/error.hpp>
#include <orthant/options.hpp>
#include <span>
#include <string>

namespace orthant {

/// Each sample's least squares on the model's endmembers, with amounts that are never negative, or
/// that also sum to one.
enum class Abundances { nonnegative, fractions };

/// What some consecutive samples yield: their k sources, then if wanted k variances, and then if
/// wanted k abundances and the residual; or their rebuilt channels. A masked or invalid sample has
/// NaN.
struct Batch {
  /// Counts this rank's own samples if the input is spread, and otherwise all.
  Index first = 0;
  Index samples = 0;
  Index width = 0;
  Precision precision = Precision::float32;
  /// samples x width, valid during the call.
  const void* values = nullptr;
};

/// Where results go: to a file, to a function, to both, or nowhere.
struct Output {
  /// The file appears whole or not at all, and never replaces one that the job reads.
  std::string path;
  /// Replace it if it exists.
  bool force = false;
  /// Leave the sources out of it.
  bool model_only = false;
  /// Add each source's posterior variance, for a method that has one.
  bool variances = false;
  /// Of rebuilt data; by default one that holds the input's values.
  std::optional<Precision> rebuilt_precision;
  /// Gets this rank's share of the samples, from several threads at once and in any order.
  std::function<void(const Batch&)> on_batch;
  /// Further files that no output may replace.
  std::vector<std::string> protected_files;
  /// Add each sample's abundances and residual, for sources that are non-negative.
  std::optional<Abundances> abundances;
};

/// An `on_batch` that fills samples x width values, sample by sample.
template <class T>
std::function<void(const Batch&)> copy_into(std::span<T> values) {
  return [values](const Batch& batch) {
    if ((batch.first + batch.samples) * batch.width > std::ssize(values))
      throw InputError("the output's memory is too small; give it a row for each sample");
    T* const to = values.data() + batch.first * batch.width;
    if (batch.precision == Precision::float32) {
      std::copy_n(static_cast<const float*>(batch.values), batch.samples * batch.width, to);
    } else {
      std::copy_n(static_cast<const double*>(batch.values), batch.samples * batch.width, to);
    }
  };
}

}  // namespace orthant
