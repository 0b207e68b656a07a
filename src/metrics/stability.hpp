#pragma once

#include <orthant/result.hpp>

#include "base/matrix.hpp"

namespace orthant::metrics {

/// Orders and signs a restart's columns as the model's, and measures their angles.
void match_run(const Model& model, const Matrix& found, Restart& run);

/// See `Summary::stability`.
std::vector<double> stability_of(const std::vector<Restart>& runs);

}  // namespace orthant::metrics
