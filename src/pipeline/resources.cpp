#include "pipeline/resources.hpp"

#include <fmt/format.h>

#include <orthant/error.hpp>

#include "parallel/environment.hpp"
#include "parallel/memory.hpp"
#include "parallel/threads.hpp"
#include "pipeline/frame.hpp"

namespace orthant::pipeline {
namespace {

/// The rest of a job's memory is for MPI, HDF5 and the system.
constexpr double usable_share = 0.8;

}  // namespace

double grant_for(double bytes) { return std::max(bytes / usable_share, bytes + 150e6); }

samples::Team make_team(const parallel::Communicator& comm, const Options& options) {
  if (options.threads && (*options.threads < 1 || *options.threads > parallel::most_threads))
    throw InputError(fmt::format("--threads {}: must be from 1 to {}", *options.threads,
                                 parallel::most_threads));
  if (options.memory_bytes && *options.memory_bytes < 1 << 20)
    throw InputError("--memory: must be at least 1M; give a unit, as in 512M or 4G");
  const std::string temporary = parallel::environment("TMPDIR");
  const auto memory =
      static_cast<Index>(usable_share * static_cast<double>(parallel::memory_per_rank(comm)));
  return {comm,
          options.threads.value_or(parallel::default_threads(comm)),
          {options.memory_bytes.value_or(memory),
           options.scratch.value_or(temporary.empty() ? "/var/tmp" : temporary)},
          options.should_stop};
}

Needs::Needs(const samples::Share& share, Index channels, int ranks, int threads,
             const Options& options) {
  const auto d = static_cast<double>(channels);
  const double k = std::min(static_cast<double>(given_count(options).value_or(60) + 10), d);
  samples =
      static_cast<double>(share.local_samples() * kernels::bytes_per_value(options.precision)) * d;
  pilot = k > 130 ? std::min(samples / 10, 2e8 / ranks) : 0;
  working = 16 * d * static_cast<double>(share.block_samples) * threads;
  switch (choose_eigensolver(channels, options)) {
    case Eigensolver::subspace:
      working += d * k * (80 + 50 * threads);
      break;
    case Eigensolver::scalapack:
      working += d * k * 80 + 32 * d * d / ranks;
      break;
    default:
      working += d * d * (60 + 40 * threads);
  }
}

samples::Store allocate_store(const samples::Team& team, const samples::Source& source,
                              const Options& options) {
  const double node_ranks = team.comm.node().size();
  return team.comm.all_or_none([&] {
    const auto memory = static_cast<double>(team.storage.memory_bytes);
    const Needs needs(source.share(), source.channels(), team.comm.size(), team.threads, options);
    if (!needs.can_run_in(memory))
      throw InputError(fmt::format(
          "{}: {} channels need {:.3g} GB of memory on each rank even when streamed, and {:.3g} GB "
          "is allowed; raise --memory, use fewer ranks or threads on a node, or check "
          "--channel-axis",
          source.name(), source.channels(), needs.working / 1e9, memory / 1e9));
    const bool fits = needs.fits_in(memory);
    if (!fits && needs.scratch() * node_ranks > team.storage.free_scratch_bytes())
      throw InputError(fmt::format(
          "{}: needs {:.3g} GB of memory or of scratch space on each node, and {} has {:.3g} GB "
          "free; name a larger folder with --scratch, or use more nodes",
          source.name(), needs.scratch() * node_ranks / 1e9, team.storage.scratch_folder,
          team.storage.free_scratch_bytes() / 1e9));
    return samples::Store(source.share(), source.channels(), options.precision, team.storage,
                          fits ? std::numeric_limits<Index>::max()
                               : static_cast<Index>(std::max(memory - needs.working, 0.0) / 2.5));
  });
}

}  // namespace orthant::pipeline
