#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"

namespace orthant::io {

/// Lists every file that a job draws on. That may be slow, so it is asked only if a file is in the
/// way.
using ReadFiles = std::function<std::vector<std::string>()>;

/// Whether a path leads to one of those files, under whatever name.
bool is_read(const std::string& path, const ReadFiles& read_files);

/// Throws `InputError` unless a file can be made beside this path.
/// @param option The name of the one that gave the path.
void require_room_for(const std::string& path, const std::string& option);

/// The sole right to write one file, which is first written as a draft and then renamed. While it
/// lasts, another job that wants the same file is refused, if the file system has locks. Local.
class Claim {
 public:
  /// Removes the drafts that killed jobs have left. Throws `InputError`.
  Claim(std::string path, const std::string& option, const ReadFiles& read_files);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  /// Removes the draft.
  ~Claim();

  /// No other job has this name. There is no file yet.
  const std::string& draft() const { return draft_; }
  // These throw `Error`.
  /// Through to the disk.
  void write_draft(std::string_view bytes) const;
  /// Gives the draft the file's name.
  void publish() const;
  void discard_draft() const;

 private:
  void lock(const std::string& option);

  std::string path_;
  std::string draft_;
  std::string lock_path_;
  Descriptor lock_;
};

/// Waits until the disk has what this node wrote to a file or a folder, and throws `Error` for any
/// write that has failed since it was opened.
void flush_to_disk(const Descriptor& file);

}  // namespace orthant::io
