#include "samples/team.hpp"

#include "base/environment.hpp"
#include "parallel/memory.hpp"
#include "parallel/threads.hpp"

namespace orthant::samples {
namespace {

/// The rest of a job's memory is for MPI, HDF5 and the system.
constexpr double usable_share = 0.8;

std::string usual_scratch_folder() {
  const std::string temporary = environment("TMPDIR");
  const std::string other = "/var/tmp";
  const bool is_better =
      temporary.empty() || (is_in_memory(temporary) && can_write_in(other) && !is_in_memory(other));
  return is_better ? other : temporary;
}

}  // namespace

double grant_for(double bytes) { return std::max(bytes / usable_share, bytes + 150e6); }

Team make_team(const parallel::Ranks& comm, const Options& options) {
  const auto granted = static_cast<double>(parallel::memory_per_rank(comm));
  const Index memory = options.memory_bytes.value_or(static_cast<Index>(usable_share * granted));
  return {comm,
          options.threads.value_or(parallel::default_threads(comm)),
          {memory, options.scratch.value_or(usual_scratch_folder()),
           std::max(granted - static_cast<double>(memory), 0.0) * comm.node().size()},
          options.should_stop,
          std::make_shared<Backend>(),
          options.keep_outliers};
}

}  // namespace orthant::samples
