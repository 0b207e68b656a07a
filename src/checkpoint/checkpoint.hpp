#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result_fields.hpp"
#include "optimize/trail.hpp"

namespace orthant::checkpoint {

/// What a stopped fit leaves. Nothing in it grows with the samples or depends on the ranks.
/// docs/results.md describes its file.
struct Checkpoint {
  /// Exactly where the fit stands. Only the build that packed it can unpack it.
  struct Position {
    /// A stretch of serial code, with the digest of what it started from.
    struct Section {
      std::uint64_t premise = 0;
      optimize::Trail::Marks marks;

      friend void serialize(auto& archive, Section& section) {
        archive(section.premise, section.marks);
      }
    };

    /// By attempt and step: the principal axes, the search, and then each restart.
    std::map<std::pair<Index, Index>, Section> sections;
    /// The furthest mark of any run: its attempt, step, loop and iteration.
    std::array<Index, 4> furthest{};
    /// The estimate that took the place of an unusable position.
    std::optional<Table> start;
    std::vector<Restart> restarts;

    friend void serialize(auto& archive, Position& p) {
      archive(p.sections, p.furthest, p.start, p.restarts);
    }
  };

  /// All that the result depends on and that is known before the data is read, by name.
  std::map<std::string, std::string> settings;
  /// Per read of the data: the valid and the fitted samples, the checksum, then each channel's mean
  /// and deviation.
  std::map<std::string, std::vector<double>> surveys;
  /// The latest mixing matrix, from which any later program can go on.
  std::optional<Table> estimate;
  /// None in a checkpoint from another build.
  std::optional<Position> position;
  /// Spent in all runs so far.
  double seconds = 0;
  /// A shorter run is known to gain nothing.
  double least_seconds = 0;
};

bool is_checkpoint(const std::string& path);
/// Throws `InputError` if the file is no checkpoint, is damaged, or comes from a later format.
Checkpoint read_checkpoint(const std::string& path);
/// The bytes of its file.
std::string image_of(const Checkpoint& checkpoint);

/// A digest of the sources and the compiler's settings, which the build writes.
const char* build_digest();

}  // namespace orthant::checkpoint
