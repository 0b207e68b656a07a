#pragma once

#include "optimize/monitor.hpp"
#include "samples/samples.hpp"

/// Symmetric FastICA with tanh (A. Hyvarinen, 1999). `whitening` takes stored samples to k white
/// coordinates; these samples may be a subset, and so only nearly white.
namespace orthant::ica {

/// How many samples FastICA needs to find k sources roughly, even nearly Gaussian ones.
constexpr Index start_samples(Index k) { return std::max<Index>(1000, 400 * k); }
samples::Population start_population(const samples::Samples& all, Index k);

/// A rough rotation of the white coordinates to independent outputs: the start of the searches.
Matrix rough_rotation(const samples::Population& population, const Matrix& whitening,
                      Matrix rotation);

/// Iterates `rotation` to a tolerance, as an optimiser in its own right.
optimize::Outcome fastica(const samples::Population& population, Matrix& rotation, double tolerance,
                          optimize::Monitor& monitor);

}  // namespace orthant::ica
