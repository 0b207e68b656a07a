#include "base/files.hpp"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <system_error>

namespace orthant {
namespace {

template <class Byte, class Call>
int transfer_all(int file, Index position, Byte* data, Index bytes, const Call& call) {
  for (Index done = 0; done < bytes;) {
    const ssize_t moved = call(file, data + done, bytes - done, position + done);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return moved < 0 ? errno : EIO;
    done += moved;
  }
  return 0;
}

bool is_on(const std::string& folder, std::initializer_list<std::uint32_t> file_systems) {
  struct statfs about {};
  return statfs(folder.c_str(), &about) == 0 &&
         std::count(file_systems.begin(), file_systems.end(),
                    static_cast<std::uint32_t>(about.f_type)) > 0;
}

}  // namespace

std::string absolute_path(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::absolute(path, ignored);
}

Descriptor::~Descriptor() {
  if (valid()) close(number_);
}

int Descriptor::read(Index position, void* data, Index bytes) const {
  return transfer_all(number_, position, static_cast<char*>(data), bytes, pread);
}

int Descriptor::write(Index position, const void* data, Index bytes) const {
  return transfer_all(number_, position, static_cast<const char*>(data), bytes, pwrite);
}

std::string error_text(int cause) { return std::generic_category().message(cause); }

std::string read_bytes(const std::string& path, Index most) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return {};
  std::string bytes(std::min<std::uintmax_t>(std::filesystem::file_size(path), most), '\0');
  std::ifstream file(path, std::ios::binary);
  bytes.resize(file.read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

bool can_write_in(const std::string& folder) { return access(folder.c_str(), W_OK | X_OK) == 0; }

bool is_in_memory(const std::string& folder) { return is_on(folder, {TMPFS_MAGIC, RAMFS_MAGIC}); }

bool is_local(const std::string& folder) {
  constexpr std::uint32_t xfs = 0x58465342;  // which older headers lack
  return is_in_memory(folder) ||
         is_on(folder, {EXT4_SUPER_MAGIC, xfs, BTRFS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC});
}

}  // namespace orthant
