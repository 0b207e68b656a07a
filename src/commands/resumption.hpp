#pragma once

#include "commands/commands.hpp"
#include "pipeline/checkpoint.hpp"

namespace orthant::commands {

/// Throws `InputError` if the checkpoint could not be written, or would replace another of the
/// job's files. Collective.
void check_checkpoint_path(const parallel::Communicator& comm, const FitJob& job,
                           std::vector<std::string> inputs);

/// A fit's checkpoint file and its time limit.
class Resumption {
 public:
  /// Reads the checkpoint if there is one, and checks that one can be written. Collective.
  /// @param inputs The files that the job reads.
  /// @param stopwatch Runs since the job began.
  Resumption(const parallel::Communicator& comm, const FitJob& job, const io::Input& input,
             const std::vector<std::string>& inputs, const parallel::Stopwatch& stopwatch);

  /// Tells other data from the checkpoint's even if that was never read through. Inputs count by
  /// their values, so that they may move, as to a node's own disk. Collective, once it is staged.
  void confirm_start(const io::Input& input);

  pipeline::Checkpointer& checkpointer() { return checkpointer_; }
  bool is_out_of_time() const { return stopwatch_.seconds() > deadline_; }

  /// Runs the job. If that is stopped, or the machine fails it, saves the checkpoint and throws
  /// with a message that says so; otherwise deletes the checkpoint. Collective.
  void protect(const std::function<void()>& work);

 private:
  void set_deadline(const FitJob& job, double least_seconds);
  /// Returns why it could not, or nothing.
  std::string try_to_save();

  const parallel::Communicator& comm_;
  const parallel::Stopwatch& stopwatch_;
  std::string path_;
  double deadline_ = std::numeric_limits<double>::infinity();
  pipeline::Checkpointer checkpointer_;
};

}  // namespace orthant::commands
