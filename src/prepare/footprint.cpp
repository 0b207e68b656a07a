#include "prepare/footprint.hpp"

#include <fmt/format.h>

#include <orthant/error.hpp>

namespace orthant::prepare {

Footprint::Footprint(const samples::Share& share, Index channels, int ranks, int threads,
                     const Setup& setup) {
  const auto d = static_cast<double>(channels);
  const double k = std::min(static_cast<double>(setup.needs.most_sources.value_or(60) + 10), d);
  samples = static_cast<double>(share.local_samples() *
                                kernels::bytes_per_value(setup.options.precision)) *
            d;
  pilot = k > 130 ? std::min(samples / 10, 2e8 / ranks) : 0;
  working = 16 * d * static_cast<double>(share.block_samples) * threads;
  switch (setup.eigensolver) {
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
                              const Setup& setup) {
  const double node_ranks = team.comm.node().size();
  return team.comm.all_or_none([&] {
    const auto memory = static_cast<double>(team.storage.memory_bytes);
    const Footprint needs(source.share(), source.channels(), team.comm.size(), team.threads, setup);
    if (!needs.can_run_in(memory))
      throw InputError(fmt::format(
          "{}: {} channels need {:.3g} GB of memory on each rank even when streamed, and {:.3g} GB "
          "is allowed; raise `memory_bytes`, use fewer ranks or threads on a node, or check "
          "`channel_axes`",
          source.name(), source.channels(), needs.working / 1e9, memory / 1e9));
    const bool fits = needs.fits_in(memory);
    if (!fits)
      team.storage.require_scratch(needs.scratch() * node_ranks,
                                   source.name() + ": does not fit in memory, so it needs");
    return samples::Store(source.share(), source.channels(), setup.options.precision, team.storage,
                          fits ? std::numeric_limits<Index>::max()
                               : static_cast<Index>(std::max(memory - needs.working, 0.0) / 2.5));
  });
}

}  // namespace orthant::prepare
