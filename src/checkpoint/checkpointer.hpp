#pragma once

#include <functional>
#include <limits>

#include "checkpoint/comparison.hpp"
#include "io/results/claim.hpp"

namespace orthant::checkpoint {

/// Keeps a fit's checkpoint up to date, writes it now and then, and watches the time limit. For a
/// fit without a checkpoint it does only the last. What is not called collective is for the root.
class Checkpointer {
 public:
  /// Throws `InputError` if the checkpoint could not be written, or would replace another of the
  /// job's files. Collective.
  static void check(const parallel::Ranks& comm, const Job& job, const io::ReadFiles& read_files);

  /// Reads the checkpoint if there is one, and compares it with the job. Collective.
  /// @param stopwatch Runs since the job began.
  Checkpointer(const parallel::Ranks& comm, const Job& job, const samples::Source& source,
               const io::ReadFiles& read_files, const Stopwatch& stopwatch);

  /// On any rank and thread.
  bool is_out_of_time() const { return stopwatch_.seconds() > deadline_; }
  /// With the runs before the checkpoint.
  double seconds() const { return earlier_seconds_ + stopwatch_.seconds(); }

  /// Runs the job. If that is stopped, or the machine fails it, saves the checkpoint and throws
  /// with a message that says so; otherwise deletes the checkpoint. Collective.
  void protect(const std::function<void()>& work);

  /// Tells other data from the checkpoint's even if that was never read through. Inputs count by
  /// their values, so that they may move, as to a node's own disk. Collective.
  void confirm_start(const samples::Source& source);
  void confirm(const std::string& read, const prepare::Survey& survey) {
    comparison_.confirm(read, survey);
  }

  /// What follows belongs to the fit's next attempt.
  void begin_attempt() { ++attempt_; }
  /// For loops that depend on nothing but the data, the options and `premise`.
  optimize::Trail axes_trail(const Matrix& premise);
  /// For the search, whose points unmix the samples that `projection` gives.
  optimize::Trail search_trail(const Matrix& projection);
  /// After that: an estimate to start from, where the saved search cannot be followed.
  const std::optional<Table>& start() const { return checkpoint_.position->start; }
  void finish_search(const Table& mixing);

  /// Those that are finished.
  const std::vector<Restart>& restarts() const { return checkpoint_.position->restarts; }
  optimize::Trail restart_trail();
  void finish_restart(Restart run);

 private:
  Checkpoint::Position& position() { return *checkpoint_.position; }
  void open_file(const Job& job, const samples::Source& source, const io::ReadFiles& read_files);
  void set_deadline(const Options& options);
  optimize::Trail open(Index step, const Matrix& premise);
  /// Notes how far the fit has come, and writes the checkpoint if that is due.
  /// @param point The search's, if it is at one.
  void reach(Index step, Index loop, Index iteration, const Matrix& point = {});
  void save();
  /// Collective. Returns why it could not, or nothing.
  std::string try_to_save();

  const parallel::Ranks& comm_;
  const Stopwatch& stopwatch_;
  std::string path_;  ///< Empty if there is to be no checkpoint.
  std::optional<io::Claim> claim_;
  Checkpoint checkpoint_;
  Comparison comparison_{path_, checkpoint_};
  std::optional<double> interval_;
  double deadline_ = std::numeric_limits<double>::infinity();
  double earlier_seconds_ = 0;
  double saved_at_ = 0;
  double save_seconds_ = 0;
  Index attempt_ = 0;
  /// Whether this run has got any further than the checkpoint that it began with.
  bool has_gained_ = false;
  bool has_searched_ = false;
  // The search's latest point, to be turned into the estimate when it is saved.
  Matrix projection_;
  Matrix unmixing_;
};

}  // namespace orthant::checkpoint
