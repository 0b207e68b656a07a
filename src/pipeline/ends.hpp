#pragma once

#include <fmt/format.h>

#include <optional>

#include "io/joined_source.hpp"
#include "io/results/output_file.hpp"
#include "pipeline/context.hpp"
#include "samples/spread_source.hpp"

namespace orthant::pipeline {

/// A caller's samples x channels values, as an input. Throws `InputError`.
template <class T>
Input own_samples(std::span<const T> values, Index channels) {
  if (channels < 1 || std::ssize(values) % channels != 0)
    throw InputError(
        fmt::format("{} values are not whole samples of {} channels", values.size(), channels));
  return {.arrays = {view_array(values.data(), {std::ssize(values) / channels, channels})},
          .is_spread = true};
}

/// A job's two ends: where its samples come from, and where its outputs go. Collective.
class Ends {
 public:
  /// Opens the input. Keeps a reference to the context.
  explicit Ends(const Context& context);

  const samples::Source& source() const {
    return spread_ ? static_cast<const samples::Source&>(*spread_) : joined_;
  }
  const Reading& reading() const { return joined_.reading(); }
  /// The narrowest that holds the input's values exactly.
  Precision precision() const { return precision_; }
  const io::ReadFiles& read_files() const { return read_files_; }

  /// Checks and claims the output file, if there is one.
  void claim_output();
  /// Comes before any reading.
  void stage();

  /// One, or one for each input if their shapes differ.
  std::vector<io::SampleArray> arrays(const std::string& path, Index width) const;
  std::vector<io::SampleArray> rebuilt_arrays() const;
  /// To the file and to the callback. It adds the input's labels.
  /// @param width Of the rows that `contents` emits.
  void deliver(io::Contents contents, Index width) const;

 private:
  const Context& context_;
  io::JoinedSource joined_;
  std::optional<samples::SpreadSource> spread_;
  Precision precision_;
  io::ReadFiles read_files_;
  std::optional<io::OutputFile> file_;
};

}  // namespace orthant::pipeline
