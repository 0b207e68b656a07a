#pragma once

#include <mpi.h>

#include <orthant/error.hpp>
#include <orthant/options.hpp>
#include <orthant/result.hpp>
#include <span>
#include <vector>

namespace orthant {

/// Fits a model to samples that are spread over the ranks of `comm`, in rank order.
/// Collective. Every rank gets the same result, whose bits do not depend on how the samples
/// are spread, or throws the same `Error`.
/// @param samples This rank's samples x channels values, sample by sample; may be empty.
ORTHANT_API Result fit(MPI_Comm comm, std::span<const float> samples, Index channels,
                       const Options& options = {});
ORTHANT_API Result fit(MPI_Comm comm, std::span<const double> samples, Index channels,
                       const Options& options = {});

/// The samples x sources values of some samples; NaN where a sample is not finite.
/// Local: it makes no MPI call.
ORTHANT_API std::vector<float> separate(const Model& model, std::span<const float> samples,
                                        int threads = 1);
ORTHANT_API std::vector<double> separate(const Model& model, std::span<const double> samples,
                                         int threads = 1);

}  // namespace orthant
