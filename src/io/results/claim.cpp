#include "io/results/claim.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <orthant/error.hpp>
#include <random>

namespace orthant::io {
namespace {

namespace fs = std::filesystem;

/// How the names of one file's drafts and of its lock begin. They are short, whatever its own is.
std::string prefix_of(const fs::path& path) {
  return path.parent_path() / fmt::format("orthant-{:016x}-", fs::hash_value(path.filename()));
}

std::string new_draft_name(const std::string& path, const std::string& option) {
  return fmt::format("{}{:08x}-{}.partial", prefix_of(path), std::random_device()(), option);
}

Descriptor create(const std::string& path) {
  return Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
}

[[noreturn]] void fail_to_write(int cause) { throw Error("cannot write it: " + error_text(cause)); }

}  // namespace

bool is_read(const std::string& path, const ReadFiles& read_files) {
  std::error_code ignored;
  return fs::exists(path, ignored) &&
         std::ranges::any_of(read_files(), [&](const std::string& file) {
           return fs::equivalent(path, file, ignored);
         });
}

void require_room_for(const std::string& path, const std::string& option) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (!fs::path(path).has_filename() || (fs::exists(status) && !fs::is_regular_file(status)))
    throw InputError(fmt::format("{}: not a regular file; give `{}` a file name", path, option));
  const std::string trial = new_draft_name(path, option);
  const int cause = !fs::status_known(status) ? error.value() : create(trial).valid() ? 0 : errno;
  if (cause != 0)
    throw InputError(fmt::format("{}: cannot be written ({}); choose another place with `{}`", path,
                                 error_text(cause), option));
  fs::remove(trial, error);
}

Claim::Claim(std::string path, const std::string& option, const ReadFiles& read_files)
    : path_(std::move(path)),
      draft_(new_draft_name(path_, option)),
      lock_path_(prefix_of(path_) + "lock") {
  if (!is_read(lock_path_, read_files)) lock(option);
  const fs::path prefix = fs::absolute(prefix_of(path_));
  std::error_code ignored;
  for (const fs::path& entry : fs::directory_iterator(prefix.parent_path(), ignored))
    if (entry.filename().string().starts_with(prefix.filename().string()) &&
        entry.extension() == ".partial" && !is_read(entry, read_files))
      fs::remove(entry, ignored);
}

void Claim::lock(const std::string& option) {
  // A job that ends removes its lock file, so one that was locked too late is no longer there.
  for (struct stat about{}; about.st_nlink == 0;) {
    lock_ = Descriptor(open(lock_path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
    if (!lock_.valid()) return;
    if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      throw InputError(
          fmt::format("{}: another job is writing it; wait for that one, or choose another `{}`",
                      path_, option));
    if (fstat(lock_, &about) != 0) return;
  }
}

Claim::~Claim() {
  discard_draft();
  if (lock_.valid()) unlink(lock_path_.c_str());
}

void Claim::write_draft(std::string_view bytes) const {
  const Descriptor file = create(draft_);
  if (const int cause = file.valid() ? file.write(0, bytes.data(), std::ssize(bytes)) : errno)
    fail_to_write(cause);
  flush_to_disk(file);
}

void Claim::publish() const {
  if (rename(draft_.c_str(), path_.c_str()) != 0) fail_to_write(errno);
}

void Claim::discard_draft() const { unlink(draft_.c_str()); }

void flush_to_disk(const Descriptor& file) {
  // Some file systems have nothing to flush.
  if (file.valid() && fsync(file) != 0 && errno != EINVAL) fail_to_write(errno);
}

}  // namespace orthant::io
