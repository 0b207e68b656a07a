#include "checkpoint/checkpointer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/options.hpp"
#include "io/container.hpp"
#include "linalg/dense.hpp"

namespace orthant::checkpoint {
namespace {

namespace fs = std::filesystem;

constexpr Index axes_step = 0;
constexpr Index search_step = 1;
constexpr Index first_restart_step = 2;
constexpr Index past_all_loops = std::numeric_limits<Index>::max();

std::string path_of(const Job& job) {
  return job.options.checkpoint.value_or(job.output.path.empty() ? "" : job.output.path + ".ckpt");
}

}  // namespace

void Checkpointer::check(const parallel::Ranks& comm, const Job& job,
                         const io::ReadFiles& read_files) {
  const std::string path = path_of(job);
  if (path.empty()) return;
  comm.fail_together([&] {
    std::error_code ignored;
    const auto full = [&](const std::string& name) {
      return fs::weakly_canonical(fs::absolute(name, ignored), ignored);
    };
    if (read_files && (io::is_read(path, read_files) || full(path) == full(job.output.path)))
      throw InputError(path +
                       ": is also an input or the output, or holds data that an input draws on; "
                       "choose another `checkpoint`");
    if (comm.is_root()) io::require_room_for(path, "checkpoint");
  });
}

Checkpointer::Checkpointer(const parallel::Ranks& comm, const Job& job,
                           const samples::Source& source, const io::ReadFiles& read_files,
                           const Stopwatch& stopwatch)
    : comm_(comm),
      stopwatch_(stopwatch),
      path_(path_of(job)),
      interval_(job.options.checkpoint_interval) {
  check(comm, job, read_files);
  if (!path_.empty()) comm.on_root([&] { open_file(job, source, read_files); });
  if (!checkpoint_.position)
    checkpoint_.position = Checkpoint::Position{.start = checkpoint_.estimate};
  set_deadline(job.options);
}

void Checkpointer::open_file(const Job& job, const samples::Source& source,
                             const io::ReadFiles& read_files) {
  io::require_hdf5(path_);
  claim_.emplace(path_, "checkpoint", read_files);
  std::error_code ignored;
  const bool is_resumed = fs::exists(path_, ignored);
  if (is_resumed) checkpoint_ = read_checkpoint(path_);
  earlier_seconds_ = checkpoint_.seconds;
  comparison_.confirm(job);
  comparison_.confirm("the data", fmt::format("{} samples of {} channels",
                                              source.share().total_samples, source.channels()));
  if (is_resumed && job.options.on_note)
    job.options.on_note(
        fmt::format("resuming from {}, after {:.3g} s of work", path_, earlier_seconds_));
}

void Checkpointer::set_deadline(const Options& options) {
  if (!options.time_limit) return;
  // The margin is for starting MPI, saving and leaving.
  const double wanted = *options.time_limit - std::min(*options.time_limit / 10, 30.0);
  deadline_ = comm_.on_root([&] {
    if (checkpoint_.least_seconds > wanted && options.on_note)
      options.on_note(fmt::format(
          "`time_limit` {} has proved too short to gain anything; this run takes up to {:.3g} s",
          *options.time_limit, checkpoint_.least_seconds));
    return std::max(wanted, checkpoint_.least_seconds);
  });
}

void Checkpointer::confirm_start(const samples::Source& source) {
  if (path_.empty()) return;
  const std::string sum = samples::from_first_samples(
      comm_, source, [](const kernels::Rows& rows, const auto& /*roles*/) {
        return checksum_text(kernels::checksum_of(rows));
      });
  comm_.on_root([&] { comparison_.confirm("the data's checksum at its start", sum); });
}

optimize::Trail Checkpointer::open(Index step, const Matrix& premise) {
  if (!claim_) return {};
  Checkpoint::Position::Section& saved = position().sections[{attempt_, step}];
  if (const std::uint64_t now = optimize::digest(premise); saved.premise != now) saved = {now, {}};
  return {saved.marks, std::min(interval_.value_or(1), 0.01),
          [this, step](const Matrix& point, Index loop, Index iteration) {
            reach(step, loop, iteration, point);
          }};
}

optimize::Trail Checkpointer::axes_trail(const Matrix& premise) { return open(axes_step, premise); }

optimize::Trail Checkpointer::search_trail(const Matrix& projection) {
  Checkpoint::Position& now = position();
  if (const auto saved = now.sections.find({attempt_, search_step});
      saved != now.sections.end() && saved->second.premise != optimize::digest(projection)) {
    now.sections.erase(saved, now.sections.end());
    now.furthest = {};
    now.restarts.clear();
    now.start = checkpoint_.estimate;
  }
  projection_ = projection;
  unmixing_ = Matrix();
  return open(search_step, projection);
}

void Checkpointer::finish_search(const Table& mixing) {
  has_searched_ = true;
  checkpoint_.estimate = mixing;
  unmixing_ = Matrix();
  reach(search_step, past_all_loops, 0);
}

optimize::Trail Checkpointer::restart_trail() {
  return open(first_restart_step + std::ssize(restarts()), projection_);
}

void Checkpointer::finish_restart(Restart run) {
  const Index step = first_restart_step + std::ssize(restarts());
  position().sections.erase({attempt_, step});
  position().restarts.push_back(std::move(run));
  reach(step, past_all_loops, 0);
}

void Checkpointer::reach(Index step, Index loop, Index iteration, const Matrix& point) {
  const std::array<Index, 4> here{attempt_, step, loop, iteration};
  if (here <= position().furthest) return;
  position().furthest = here;
  has_gained_ = true;
  if (step == search_step) unmixing_ = point;
  const double now = stopwatch_.seconds();
  const double usual = std::max(std::clamp(now / 2, 1.0, 60.0), 100 * save_seconds_);
  if (now - saved_at_ >= interval_.value_or(usual)) save();
}

void Checkpointer::save() {
  if (!claim_) return;
  const double start = stopwatch_.seconds();
  if (unmixing_.size() > 0 && unmixing_.allFinite()) {
    const Matrix mixing = linalg::pseudo_inverse(projection_) * linalg::pseudo_inverse(unmixing_);
    if (mixing.allFinite()) checkpoint_.estimate = to_table(mixing);
  }
  checkpoint_.seconds = earlier_seconds_ + start;
  try {
    claim_->write_draft(image_of(checkpoint_));
    claim_->publish();
  } catch (const Error& error) {
    claim_->discard_draft();
    throw Error(fmt::format("{}: {}; check the free space, or choose another `checkpoint`", path_,
                            error.what()));
  }
  saved_at_ = stopwatch_.seconds();
  save_seconds_ = saved_at_ - start;
}

std::string Checkpointer::try_to_save() {
  try {
    comm_.on_root([&] { save(); });
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

void Checkpointer::protect(const std::function<void()>& work) {
  const auto is_saved = [&] { return claim_ && is_checkpoint(path_); };
  const auto where_to_resume = [&] {
    return comm_.on_root(is_saved) ? fmt::format(". The same job resumes from {}", path_) : "";
  };
  try {
    work();
    if (std::error_code ignored; claim_) fs::remove(path_, ignored);
  } catch (const Stopped&) {
    const bool is_late = comm_.on_root([&] { return stopwatch_.seconds() > deadline_ - 0.01; });
    // So that a chain of jobs with too short a limit still ends.
    if (is_late && !has_gained_) checkpoint_.least_seconds = 2 * stopwatch_.seconds();
    const std::string cause =
        is_late ? "stopped by the time limit" : "stopped by a signal or a request";
    if (const std::string trouble = try_to_save(); !trouble.empty())
      throw Error(fmt::format("{}, and not saved: {}{}", cause, trouble, where_to_resume()));
    throw Stopped(cause + where_to_resume());
  } catch (const InputError& error) {
    // Unless much work is at stake, a checkpoint would only stand in the way of the mended command.
    if (!comm_.on_root([&] { return has_searched_ || (has_gained_ && is_saved()); })) throw;
    try_to_save();
    throw InputError(error.what() + where_to_resume());
  } catch (const Error& error) {
    if (comm_.on_root([&] { return has_gained_; })) try_to_save();
    throw Error(error.what() + where_to_resume());
  }
}

}  // namespace orthant::checkpoint
