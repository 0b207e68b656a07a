#include "samples/scratch.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <orthant/error.hpp>
#include <system_error>

namespace orthant::samples {
namespace {

std::string scratch_trouble(const Storage& storage, int cause) {
  return fmt::format("the scratch folder {}: {}; name another with --scratch, or raise --memory",
                     storage.scratch_folder, std::generic_category().message(cause));
}

template <class Byte, class Call>
void transfer_all(const Storage& storage, Byte* data, Index bytes, Index position,
                  const Call& call) {
  for (Index done = 0; done < bytes;) {
    const ssize_t moved = call(data + done, bytes - done, position + done);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) throw Error(scratch_trouble(storage, moved < 0 ? errno : EIO));
    done += moved;
  }
}

}  // namespace

double Storage::free_scratch_bytes() const {
  std::error_code error;
  const auto space = std::filesystem::space(scratch_folder, error);
  if (error) throw InputError(scratch_trouble(*this, error.value()));
  return static_cast<double>(space.available);
}

ScratchFile::ScratchFile(const Storage& storage) : storage_(storage) {
  std::string path = storage.scratch_folder + "/orthant-XXXXXX";
  descriptor_ = mkstemp(path.data());
  if (descriptor_ < 0) throw InputError(scratch_trouble(storage, errno));
  unlink(path.c_str());
}

ScratchFile::~ScratchFile() { close(descriptor_); }

void ScratchFile::write(Index position, const void* data, Index bytes) const {
  transfer_all(storage_, static_cast<const char*>(data), bytes, position,
               [&](const char* from, Index count, Index at) {
                 return pwrite(descriptor_, from, count, at);
               });
  storage_.traffic->written += bytes;
}

void ScratchFile::read(Index position, void* data, Index bytes) const {
  transfer_all(storage_, static_cast<char*>(data), bytes, position,
               [&](char* to, Index count, Index at) { return pread(descriptor_, to, count, at); });
  storage_.traffic->read += bytes;
}

}  // namespace orthant::samples
