#pragma once

#include "samples/samples.hpp"

namespace orthant::ica {

/// How many samples FastICA needs to find k sources roughly, even nearly Gaussian ones.
constexpr Index start_samples(Index k) { return std::max<Index>(1000, 400 * k); }

/// A rough rotation to independent outputs, by symmetric FastICA with tanh: the start of the other
/// searches. `whitening` whitens all the samples, of which these may be a subset.
Matrix rough_rotation(const samples::Samples& samples, const Matrix& whitening, Matrix rotation);

}  // namespace orthant::ica
