#pragma once

#include <atomic>
#include <limits>
#include <memory>
#include <orthant/table.hpp>
#include <string>

#include "base/files.hpp"

namespace orthant::samples {

/// Where a rank may keep samples. It changes where they live, never the arithmetic.
struct Storage {
  struct Traffic {
    std::atomic<Index> written = 0;
    std::atomic<Index> read = 0;
  };

  Index memory_bytes = std::numeric_limits<Index>::max();
  std::string scratch_folder;
  /// On this node, beyond its ranks' `memory_bytes`: all that a scratch folder in memory may take.
  double spare_memory_bytes = std::numeric_limits<double>::infinity();
  std::shared_ptr<Traffic> traffic = std::make_shared<Traffic>();

  /// On this node. Throws `InputError` if the folder cannot be used.
  double free_scratch_bytes() const;
  /// Throws `InputError` unless this node's ranks have room for so much.
  /// @param need Who needs what, to go before the amount.
  void require_scratch(double node_bytes, const std::string& need) const;
};

/// A file without a name, so that nothing is left behind however the process ends. Several threads
/// may use it at once. Failures throw `Error`.
class ScratchFile {
 public:
  explicit ScratchFile(const Storage& storage);

  void write(Index position, const void* data, Index bytes) const;
  void read(Index position, void* data, Index bytes) const;

 private:
  Storage storage_;
  Descriptor file_;
};

}  // namespace orthant::samples
