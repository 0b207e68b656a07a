#pragma once

#include <orthant/table.hpp>
#include <string>
#include <string_view>
#include <utility>

/// Plain files. All of it is local.
namespace orthant {

/// The same file whatever the working folder becomes.
std::string absolute_path(const std::string& path);

/// Owns a file descriptor; may hold an invalid one.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  bool valid() const { return number_ >= 0; }
  operator int() const { return number_; }

  // Each moves all the bytes, and returns 0 or the system's error. Threads may call at once.
  int read(Index position, void* data, Index bytes) const;
  int write(Index position, const void* data, Index bytes) const;

 private:
  int number_;
};

/// The system's words for an error number.
std::string error_text(int cause);
/// The first bytes of a file, or all of them; none if it cannot be read.
std::string read_bytes(const std::string& path, Index most);

bool can_write_in(const std::string& folder);
/// As on tmpfs, where files count against a job's memory.
bool is_in_memory(const std::string& folder);
/// Whether it is known to be this machine's own, where a write fails at once or not at all.
bool is_local(const std::string& folder);

}  // namespace orthant
