#include "prepare/setup.hpp"

#include "prepare/spread_covariance.hpp"

namespace orthant::prepare {

Eigensolver choose_eigensolver(const parallel::Ranks& comm, Index channels, const Options& options,
                               const Needs& needs) {
  // Beyond this, one core's decompositions take seconds.
  constexpr Index most_for_the_root = 1024;
  const Eigensolver wanted = options.eigensolver;
  if (needs.whole_covariance && wanted != Eigensolver::automatic && wanted != Eigensolver::root)
    throw InputError(
        "`eigensolver`: this model needs the whole covariance on the root; drop the option");
  if (wanted == Eigensolver::scalapack && !can_spread_covariance(comm))
    throw InputError(
        "`eigensolver` scalapack: needs a build with ScaLAPACK, and MPI's communicator; drop the "
        "option");
  if (wanted != Eigensolver::automatic) return wanted;
  if (needs.whole_covariance || channels <= most_for_the_root) return Eigensolver::root;
  if (8 * needs.most_sources.value_or(0) <= channels) return Eigensolver::subspace;
  return can_spread_covariance(comm) ? Eigensolver::scalapack : Eigensolver::root;
}

}  // namespace orthant::prepare
