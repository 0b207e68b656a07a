#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <orthant/result.hpp>
#include <string>
#include <vector>

#include "optimize/trail.hpp"
#include "parallel/timer.hpp"
#include "pipeline/result_fields.hpp"
#include "samples/survey.hpp"

namespace orthant::pipeline {

/// Exactly where a fit stands. Only the program that packed it can unpack it.
struct Position {
  /// A stretch of serial code, with the digest of what it started from.
  struct Section {
    std::uint64_t premise = 0;
    optimize::Trail::Marks marks;

    friend void fields(auto& archive, Section& section) { archive(section.premise, section.marks); }
  };

  /// Whether the sources have proved to be signed, so that a gap in the spectrum does not count.
  bool ignores_gap = false;
  /// The work that went into finding that out.
  double earlier_passes = 0;
  Index earlier_reads = 0;
  /// By step: the principal axes, the search, and then each restart.
  std::map<Index, Section> sections;
  /// The furthest mark of any run: `ignores_gap`, then its section, loop and iteration.
  std::array<Index, 4> furthest{};
  /// The estimate that took the place of an unusable position.
  std::optional<Table> start;
  std::vector<Restart> restarts;

  friend void fields(auto& archive, Position& p) {
    archive(p.ignores_gap, p.earlier_passes, p.earlier_reads, p.sections, p.furthest, p.start,
            p.restarts);
  }
};

/// What a stopped fit leaves. Nothing in it grows with the samples or depends on the ranks.
struct Checkpoint {
  /// All that the result depends on and that is known before the data is read, by name.
  std::map<std::string, std::string> settings;
  /// Per read of the data: the valid and the fitted samples, the checksum, then each channel's mean
  /// and deviation.
  std::map<std::string, std::vector<double>> surveys;
  /// The latest mixing matrix, from which any later program can go on.
  std::optional<Table> estimate;
  /// None in a checkpoint from another program.
  std::optional<Position> position = Position();
  /// Spent in all runs so far.
  double seconds = 0;
  /// A shorter run is known to gain nothing.
  double least_seconds = 0;
};

/// Keeps a fit's checkpoint up to date, and has it written now and then. It lives on the root.
class Checkpointer {
 public:
  using Writer = std::function<void(const Checkpoint&)>;

  /// Keeps nothing.
  Checkpointer() = default;
  /// @param name For messages.
  /// @param interval Seconds between writes; by default from 1, growing to 60.
  Checkpointer(std::string name, Checkpoint checkpoint, Writer write,
               std::optional<double> interval);

  /// Each records what it is given, or throws `InputError` if the checkpoint has something else.
  /// @param options All that are set, by names that begin with "--". These come first.
  void confirm_options(std::map<std::string, std::string> options);
  void confirm(const std::string& name, const std::string& value);
  void confirm(const std::string& read, const samples::Survey& survey);

  Position& position() { return *checkpoint_.position; }
  /// For loops that depend on nothing but the data, the options and `premise`.
  optimize::Trail axes_trail(const Matrix& premise);
  /// For the search, whose points unmix the samples that `projection` gives. Where the saved one
  /// cannot be followed, this sets the position's `start`.
  optimize::Trail search_trail(const Matrix& projection);
  void finish_search(const Table& mixing);
  optimize::Trail restart_trail();
  void finish_restart(Restart run);

  double earlier_seconds() const { return earlier_seconds_; }
  /// Whether this run has got any further than the checkpoint that it began with.
  bool has_gained() const { return has_gained_; }
  bool has_searched() const { return has_searched_; }
  void set_least_seconds(double seconds) { checkpoint_.least_seconds = seconds; }
  void save();

 private:
  [[noreturn]] void refuse(const std::string& what, const std::string& then,
                           const std::string& now) const;
  optimize::Trail open(Index section, const Matrix& premise);
  /// Notes how far the fit has come, and writes the checkpoint if that is due.
  void reach(Index section, Index loop, Index iteration);

  std::string name_;
  Checkpoint checkpoint_;
  Writer write_;
  std::optional<double> interval_;
  double earlier_seconds_ = 0;
  parallel::Stopwatch stopwatch_;
  double saved_at_ = 0;
  double save_seconds_ = 0;
  bool has_gained_ = false;
  bool has_searched_ = false;
  // The search's latest point, to be turned into the estimate when it is saved.
  Matrix projection_;
  Matrix unmixing_;
};

}  // namespace orthant::pipeline
