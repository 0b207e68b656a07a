#pragma once

#include <optional>
#include <orthant/output.hpp>

#include "io/container.hpp"
#include "io/results/claim.hpp"

namespace orthant::io {

/// A file that appears whole or not at all. All of it is collective.
class OutputFile {
 public:
  /// Throws `InputError` unless the file can be written, and replaces nothing that it must not.
  /// @param read_files Is asked on every rank that has one.
  static void check(const parallel::Ranks& comm, const Output& output, const ReadFiles& read_files);

  /// Checks and claims it, before any work. Keeps references to the first two arguments.
  OutputFile(const samples::Team& team, const Output& output, ReadFiles read_files);

  /// As HDF5.
  void write(const Contents& contents) const;
  /// The root's bytes.
  void write(std::string_view bytes) const;

 private:
  /// @param write_draft Is told whether to flush.
  void publish(const std::function<void(bool)>& write_draft) const;

  const samples::Team& team_;
  const Output& output_;
  ReadFiles read_files_;
  std::optional<Claim> claim_;  ///< On the root.
  std::string draft_;
  Stopwatch age_;
};

}  // namespace orthant::io
