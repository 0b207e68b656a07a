#pragma once

#include "commands/commands.hpp"
#include "pipeline/checkpoint.hpp"

namespace orthant::commands {

/// A fit's checkpoint file and its time limit.
class Resumption {
 public:
  /// Reads the checkpoint if there is one, and checks that one can be written. Collective.
  /// @param inputs The files that the job reads.
  /// @param stopwatch Runs since the job began.
  Resumption(const parallel::Communicator& comm, const FitJob& job, const io::Input& input,
             const std::vector<std::string>& inputs, const parallel::Stopwatch& stopwatch);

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
  bool is_resumed_ = false;
  double deadline_ = std::numeric_limits<double>::infinity();
  pipeline::Checkpointer checkpointer_;
};

}  // namespace orthant::commands
