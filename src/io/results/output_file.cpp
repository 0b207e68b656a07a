#include "io/results/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <filesystem>

namespace orthant::io {
namespace {

namespace fs = std::filesystem;

/// Takes the file's blocks, so that a full disk shows here and not as a short write on some rank.
void reserve_space(const Descriptor& file, off_t bytes) {
  if (fallocate(file, 0, 0, bytes) != 0 && (errno == ENOSPC || errno == EDQUOT))
    throw Error(fmt::format("no room for {:.3g} MB: {}", static_cast<double>(bytes) / 1e6,
                            error_text(errno)));
}

void require_replaceable(const parallel::Ranks& comm, const Output& output,
                         const ReadFiles& read_files) {
  const std::string& path = output.path;
  comm.fail_together([&] {
    if (read_files && is_read(path, read_files))
      throw InputError(path +
                       ": is also an input, or holds data that one draws on, and is never "
                       "replaced; choose another `path`");
    if (std::error_code ignored; comm.is_root() && fs::exists(path, ignored) && !output.force)
      throw InputError(path + ": exists already; give `force` to replace it");
  });
}

}  // namespace

void OutputFile::check(const parallel::Ranks& comm, const Output& output,
                       const ReadFiles& read_files) {
  constexpr std::array foreign{".csv", ".tsv",  ".txt", ".xlsx", ".npy", ".npz",
                               ".tif", ".tiff", ".png", ".pdf",  ".wav"};
  require_writable_by(comm);
  comm.on_root([&] { require_room_for(output.path, "path"); });
  if (std::count(foreign.begin(), foreign.end(), fs::path(output.path).extension()) > 0)
    throw InputError(
        output.path +
        ": results and data are written as HDF5, and reports as HTML; name the file .h5 or .html");
  require_replaceable(comm, output, read_files);
}

OutputFile::OutputFile(const samples::Team& team, const Output& output, ReadFiles read_files)
    : team_(team), output_(output), read_files_(std::move(read_files)) {
  check(team.comm, output, read_files_);
  draft_ =
      team.comm.on_root([&] { return claim_.emplace(output.path, "path", read_files_).draft(); });
}

void OutputFile::write(const Contents& contents) const {
  const parallel::Ranks& comm = team_.comm;
  publish([&](bool must_flush) {
    comm.on_root([&] { create_hdf5(draft_, contents); });
    // Opening it for MPI-IO is collective, so first make sure that it can succeed everywhere. This
    // descriptor also hears of the writes that fail late, which MPI-IO may not pass on.
    const Descriptor file(open(draft_.c_str(), O_WRONLY | O_CLOEXEC));
    comm.fail_together([&] {
      if (comm.is_root()) reserve_space(file, static_cast<off_t>(fs::file_size(draft_)));
      if (!file.valid() && !contents.arrays.empty())
        throw Error(fmt::format("rank {} cannot see its folder", comm.rank()));
    });
    if (!contents.arrays.empty()) fill_hdf5(team_, draft_, contents);
    if (contents.conclude) {
      const Json attributes = contents.conclude();
      comm.on_root([&] { add_to_hdf5(draft_, attributes); });
    }
    if (must_flush) comm.fail_together([&] { flush_to_disk(file); });
  });
}

void OutputFile::write(std::string_view bytes) const {
  publish([&](bool /*must_flush*/) { team_.comm.on_root([&] { claim_->write_draft(bytes); }); });
}

void OutputFile::publish(const std::function<void(bool)>& write_draft) const {
  // A node's crash must not leave a long job with a hollow file; a short one is quicker to repeat.
  constexpr double long_job_seconds = 60;
  const parallel::Ranks& comm = team_.comm;
  const auto timing = comm.spend(Activity::write);
  const fs::path folder = fs::absolute(output_.path).parent_path();
  try {
    // A file server may refuse a write, as for a quota, only when it is flushed.
    const bool must_flush =
        comm.on_root([&] { return age_.seconds() > long_job_seconds || !is_local(folder); });
    write_draft(must_flush);
    require_replaceable(comm, output_, read_files_);
    comm.on_root([&] {
      claim_->publish();
      if (must_flush) flush_to_disk(Descriptor(open(folder.c_str(), O_RDONLY | O_CLOEXEC)));
    });
  } catch (const Error& error) {
    if (claim_) claim_->discard_draft();
    if (dynamic_cast<const InputError*>(&error) != nullptr ||
        dynamic_cast<const Stopped*>(&error) != nullptr)
      throw;
    throw Error(
        fmt::format("{}: {}; nothing was written. Check the free space, or choose another `path`",
                    output_.path, error.what()));
  }
}

}  // namespace orthant::io
