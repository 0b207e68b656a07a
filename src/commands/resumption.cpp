#include "commands/resumption.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <orthant/error.hpp>

#include "io/checkpoint_file.hpp"
#include "io/json.hpp"

namespace orthant::commands {
namespace {

namespace fs = std::filesystem;

/// The same in every version and on every machine.
std::string checksum_of(const kernels::Rows& rows) {
  double sum = 0;
  for (Index i = 0; i < rows.samples * rows.channels; ++i)
    if (const double value = rows.at(0, i); std::isfinite(value))
      sum += value * static_cast<double>(i % 97 + 1);
  return fmt::format("{:.12g}", sum);
}

/// Inputs count by their content, so that they may move, as to a node's own disk.
std::map<std::string, std::string> settings_of(const FitJob& job, const io::Input& input) {
  std::map<std::string, std::string> settings;
  const Options& options = job.options;
  const io::Json given = io::to_json(options);
  for (const auto& [name, value] : given.items())
    settings["--" + name] = value.is_string() ? value.get<std::string>() : io::to_text(value);
  for (const auto& [name, table] : {std::pair("--init", &options.initial_mixing),
                                    {"--truth", &options.true_mixing},
                                    {"--fixed-columns", &options.fixed_columns},
                                    {"--noise-variance", &options.noise_covariance}})
    if (*table)
      settings[name] =
          fmt::format("{}{}", (*table)->values.size() > 1 ? "a matrix with the checksum " : "",
                      checksum_of({(*table)->values.data(), Precision::float64, (*table)->columns,
                                   (*table)->rows}));
  std::vector<std::string> ranges;
  for (const auto& [low, high] : job.input.channels)
    ranges.push_back(fmt::format("{}-{}", low, high));
  if (!ranges.empty()) settings["--channels"] = fmt::format("{}", fmt::join(ranges, ","));
  if (!job.input.masks.empty()) settings["--mask"] = "given";
  if (!job.input.fit_masks.empty()) settings["--fit-mask"] = "given";

  settings["the data"] =
      fmt::format("{} samples of {} channels", input.share().total_samples, input.channels());
  kernels::Buffer buffer;
  settings["the data's checksum at its start"] =
      checksum_of(input.read(0, std::min<Index>(input.share().length(0), 64), buffer));
  return settings;
}

void require_usable(const std::string& path, const std::vector<std::string>& others) {
  std::error_code error;
  const fs::path full = fs::weakly_canonical(fs::absolute(path, error), error);
  for (const std::string& other : others)
    if (full == fs::weakly_canonical(fs::absolute(other, error), error))
      throw InputError(path + ": is also an input or the output; choose another --checkpoint");
  if (!full.has_filename() || access(full.parent_path().c_str(), W_OK | X_OK) != 0)
    throw InputError(path +
                     ": cannot be written; give --checkpoint a file in a folder of your own");
}

}  // namespace

Resumption::Resumption(const parallel::Communicator& comm, const FitJob& job,
                       const io::Input& input, const std::vector<std::string>& inputs,
                       const parallel::Stopwatch& stopwatch)
    : comm_(comm),
      stopwatch_(stopwatch),
      path_(job.checkpoint.value_or(job.output.path + ".ckpt")) {
  for (const auto& [name, seconds] : {std::pair("--time-limit", job.time_limit),
                                      {"--checkpoint-interval", job.checkpoint_interval}})
    if (seconds && !(*seconds >= 0))
      throw InputError(fmt::format("{} {}: give seconds from 0 up", name, *seconds));
  const double least_seconds = comm.on_root([&] {
    std::vector<std::string> others = inputs;
    others.push_back(job.output.path);
    if (job.checkpoint) require_usable(path_, others);
    std::error_code ignored;
    is_resumed_ = fs::exists(path_, ignored);
    pipeline::Checkpoint checkpoint =
        is_resumed_ ? io::read_checkpoint(path_) : pipeline::Checkpoint();
    const double least = checkpoint.least_seconds;
    checkpointer_ = {path_, std::move(checkpoint),
                     [this](const pipeline::Checkpoint& now) { io::write_checkpoint(path_, now); },
                     job.checkpoint_interval};
    checkpointer_.confirm(settings_of(job, input));
    if (is_resumed_ && job.options.on_note)
      job.options.on_note(fmt::format("resuming from {}, after {:.3g} s of work", path_,
                                      checkpointer_.earlier_seconds()));
    return least;
  });
  set_deadline(job, least_seconds);
}

void Resumption::set_deadline(const FitJob& job, double least_seconds) {
  if (!job.time_limit) return;
  // The margin is for starting MPI, saving and leaving.
  deadline_ = *job.time_limit - std::min(*job.time_limit / 10, 30.0);
  if (least_seconds <= deadline_) return;
  deadline_ = least_seconds;
  if (comm_.is_root() && job.options.on_note)
    job.options.on_note(fmt::format(
        "--time-limit {} has proved too short to gain anything; this run takes up to {:.3g} s",
        *job.time_limit, deadline_));
}

std::string Resumption::try_to_save() {
  try {
    comm_.on_root([&] { checkpointer_.save(); });
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

void Resumption::protect(const std::function<void()>& work) {
  const auto where_to_resume = [&] {
    return comm_.on_root([&] { return io::is_checkpoint(path_); })
               ? fmt::format(". The same command resumes from {}", path_)
               : "";
  };
  try {
    work();
    comm_.on_root([&] { io::remove_checkpoint(path_); });
  } catch (const Stopped&) {
    const bool is_late = comm_.on_root([&] { return stopwatch_.seconds() > deadline_ - 0.01; });
    // So that a chain of jobs with too short a limit still ends.
    if (is_late && !checkpointer_.has_gained())
      checkpointer_.set_least_seconds(2 * stopwatch_.seconds());
    const std::string cause = is_late ? "stopped by the time limit" : "stopped by a signal";
    if (const std::string trouble = try_to_save(); !trouble.empty())
      throw Error(fmt::format("{}, and not saved: {}{}", cause, trouble, where_to_resume()));
    throw Stopped(cause + where_to_resume());
  } catch (const InputError&) {
    // The command that mends the mistake would be refused for this checkpoint.
    comm_.on_root([&] {
      if (!is_resumed_) io::remove_checkpoint(path_);
    });
    throw;
  } catch (const Error& error) {
    if (comm_.on_root([&] { return checkpointer_.has_gained(); })) try_to_save();
    throw Error(error.what() + where_to_resume());
  }
}

}  // namespace orthant::commands
