#include "samples/scratch.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <orthant/error.hpp>

namespace orthant::samples {
namespace {

std::string scratch_trouble(const Storage& storage, int cause) {
  return fmt::format(
      "the scratch folder {}: {}; name another with `scratch`, or raise `memory_bytes`",
      storage.scratch_folder, error_text(cause));
}

}  // namespace

double Storage::free_scratch_bytes() const {
  std::error_code error;
  const auto free = static_cast<double>(std::filesystem::space(scratch_folder, error).available);
  if (error) throw InputError(scratch_trouble(*this, error.value()));
  return is_in_memory(scratch_folder) ? std::min(free, spare_memory_bytes) : free;
}

void Storage::require_scratch(double node_bytes, const std::string& need) const {
  const double free = free_scratch_bytes();
  if (node_bytes <= free) return;
  throw InputError(fmt::format(
      "{} {:.3g} GB on each node, and the scratch folder {} has {:.3g} GB free{}; name a larger "
      "one with `scratch`, or use more nodes",
      need, node_bytes / 1e9, scratch_folder, free / 1e9,
      is_in_memory(scratch_folder) ? ", as it lies in the job's own memory" : ""));
}

ScratchFile::ScratchFile(const Storage& storage) : storage_(storage) {
  std::string path = storage.scratch_folder + "/orthant-XXXXXX";
  file_ = Descriptor(mkstemp(path.data()));
  if (!file_.valid()) throw InputError(scratch_trouble(storage, errno));
  unlink(path.c_str());
}

void ScratchFile::write(Index position, const void* data, Index bytes) const {
  if (const int cause = file_.write(position, data, bytes))
    throw Error(scratch_trouble(storage_, cause));
  storage_.traffic->written += bytes;
}

void ScratchFile::read(Index position, void* data, Index bytes) const {
  if (const int cause = file_.read(position, data, bytes))
    throw Error(scratch_trouble(storage_, cause));
  storage_.traffic->read += bytes;
}

}  // namespace orthant::samples
