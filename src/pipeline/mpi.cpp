#include <orthant/mpi.hpp>

#include "pipeline/ends.hpp"

namespace orthant {
namespace {

template <class T>
Result fit_values(MPI_Comm native, std::span<const T> values, Index channels,
                  const Options& options) {
  const MpiCommunicator comm(native);
  return fit(comm, parallel::Ranks(comm).all_or_none([&] {
    return pipeline::own_samples(values, channels);
  }),
             options);
}

}  // namespace

Result fit(MPI_Comm comm, std::span<const float> samples, Index channels, const Options& options) {
  return fit_values(comm, samples, channels, options);
}

Result fit(MPI_Comm comm, std::span<const double> samples, Index channels, const Options& options) {
  return fit_values(comm, samples, channels, options);
}

}  // namespace orthant
