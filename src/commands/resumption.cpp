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

std::map<std::string, std::string> options_of(const FitJob& job) {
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
    ranges.push_back(fmt::format("{}-{}", low, high == io::open_end ? "" : std::to_string(high)));
  if (!ranges.empty()) settings["--channels"] = fmt::format("{}", fmt::join(ranges, ","));
  if (!job.input.masks.empty()) settings["--mask"] = "given";
  if (!job.input.fit_masks.empty()) settings["--fit-mask"] = "given";
  if (job.input.fill_value) settings["--fill-value"] = fmt::format("{}", *job.input.fill_value);
  return settings;
}

std::string checkpoint_path(const FitJob& job) {
  return job.checkpoint.value_or(job.output.path + ".ckpt");
}

void require_usable(const std::string& path, const std::vector<std::string>& others) {
  std::error_code error;
  const auto full = [&](const std::string& name) {
    return fs::weakly_canonical(fs::absolute(name, error), error);
  };
  for (const std::string& other : others)
    for (const std::string& own : {path, io::draft_of(path)})
      if (full(own) == full(other))
        throw InputError(own + ": is also an input or the output; choose another --checkpoint");
  if (!full(path).has_filename() || access(full(path).parent_path().c_str(), W_OK | X_OK) != 0)
    throw InputError(path +
                     ": cannot be written; give --checkpoint a file in a folder of your own");
}

}  // namespace

void check_checkpoint_path(const parallel::Communicator& comm, const FitJob& job,
                           std::vector<std::string> inputs) {
  inputs.push_back(job.output.path);
  comm.on_root([&] { require_usable(checkpoint_path(job), inputs); });
}

Resumption::Resumption(const parallel::Communicator& comm, const FitJob& job,
                       const io::Input& input, const std::vector<std::string>& inputs,
                       const parallel::Stopwatch& stopwatch)
    : comm_(comm), stopwatch_(stopwatch), path_(checkpoint_path(job)) {
  check_checkpoint_path(comm, job, inputs);
  const double least_seconds = comm.on_root([&] {
    std::error_code ignored;
    const bool is_resumed = fs::exists(path_, ignored);
    pipeline::Checkpoint checkpoint =
        is_resumed ? io::read_checkpoint(path_) : pipeline::Checkpoint();
    const double least = checkpoint.least_seconds;
    checkpointer_ = {path_, std::move(checkpoint),
                     [this](const pipeline::Checkpoint& now) { io::write_checkpoint(path_, now); },
                     job.checkpoint_interval};
    checkpointer_.confirm_options(options_of(job));
    checkpointer_.confirm("the data", fmt::format("{} samples of {} channels",
                                                  input.share().total_samples, input.channels()));
    if (is_resumed && job.options.on_note)
      job.options.on_note(fmt::format("resuming from {}, after {:.3g} s of work", path_,
                                      checkpointer_.earlier_seconds()));
    return least;
  });
  set_deadline(job, least_seconds);
}

void Resumption::confirm_start(const io::Input& input) {
  comm_.on_root([&] {
    kernels::Buffer buffer;
    const Index count = std::min<Index>(input.share().length(0), 64);
    checkpointer_.confirm("the data's checksum at its start",
                          checksum_of(input.read(0, count, buffer)));
  });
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
  } catch (const InputError& error) {
    // Unless much work is at stake, a checkpoint would only stand in the way of the mended command.
    if (!comm_.on_root([&] {
          return checkpointer_.has_searched() ||
                 (checkpointer_.has_gained() && io::is_checkpoint(path_));
        }))
      throw;
    try_to_save();
    throw InputError(error.what() + where_to_resume());
  } catch (const Error& error) {
    if (comm_.on_root([&] { return checkpointer_.has_gained(); })) try_to_save();
    throw Error(error.what() + where_to_resume());
  }
}

}  // namespace orthant::commands
