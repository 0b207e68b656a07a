#include "io/bytes.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <orthant/error.hpp>
#include <system_error>

namespace orthant::io {

std::string read_bytes(const std::string& path, Index most) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return {};
  std::string bytes(std::min<std::uintmax_t>(std::filesystem::file_size(path), most), '\0');
  std::ifstream file(path, std::ios::binary);
  bytes.resize(file.read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

void write_bytes(const std::string& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  if (file.write(bytes.data(), std::ssize(bytes))) file.close();
  if (!file) throw Error("cannot write it: " + std::generic_category().message(errno));
  flush_to_disk(path);
}

void flush_to_disk(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  // Some file systems have nothing to flush.
  const int cause = descriptor < 0 || fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
  if (descriptor >= 0) close(descriptor);
  if (cause != 0) throw Error("cannot write it: " + std::generic_category().message(cause));
}

}  // namespace orthant::io
