#pragma once

#include <atomic>
#include <limits>
#include <memory>
#include <orthant/table.hpp>
#include <string>

namespace orthant::samples {

/// Where a rank may keep samples. It changes where they live, never the arithmetic.
struct Storage {
  struct Traffic {
    std::atomic<Index> written = 0;
    std::atomic<Index> read = 0;
  };

  Index memory_bytes = std::numeric_limits<Index>::max();
  std::string scratch_folder;
  std::shared_ptr<Traffic> traffic = std::make_shared<Traffic>();

  /// Throws `InputError` if the folder cannot be used.
  double free_scratch_bytes() const;
};

/// A file without a name, so that nothing is left behind however the process ends. Several threads
/// may use it at once. Failures throw `Error`.
class ScratchFile {
 public:
  explicit ScratchFile(const Storage& storage);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  void write(Index position, const void* data, Index bytes) const;
  void read(Index position, void* data, Index bytes) const;

 private:
  Storage storage_;
  int descriptor_;
};

}  // namespace orthant::samples
