#pragma once

#include "prepare/setup.hpp"
#include "samples/store.hpp"
#include "samples/team.hpp"

namespace orthant::prepare {

/// What a rank needs for a fit, in bytes.
struct Footprint {
  /// Besides the samples, roughly.
  double working = 0;
  double samples = 0;
  /// Beyond the usual subsets, for very many sources.
  double pilot = 0;

  Footprint(const samples::Share& share, Index channels, int ranks, int threads,
            const Setup& setup);

  /// Subsets and working sets need room too: a little beside resident samples, and more beside
  /// streamed ones.
  double resident() const { return 1.15 * samples + pilot + working; }
  double scratch() const { return 1.2 * samples; }
  bool can_run_in(double memory) const { return working <= memory + 64e6; }
  bool fits_in(double memory) const { return resident() <= memory + 32e6; }
};

/// Room for a source's samples. Throws `InputError` if there is none. Collective.
samples::Store allocate_store(const samples::Team& team, const samples::Source& source,
                              const Setup& setup);

}  // namespace orthant::prepare
