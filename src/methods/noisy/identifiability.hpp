#pragma once

#include <optional>
#include <string>

#include "methods/noisy/noisy.hpp"

/// What the data can and cannot tell about a model.
namespace orthant::noisy {

/// Throws `InputError` for a model whose noise no amount of data could determine.
/// @param channels The dimensions that the data spans.
void require_identifiable(const Task& task, Index channels);

/// Why a learned noise covariance is no finding, if it is none.
std::optional<std::string> doubt_about_noise(const Task& task, const Observations& observations,
                                             const Estimate& estimate);

/// The free Gaussian sources' columns are determined only up to a rotation. This picks their
/// principal axes, and tells how many there are.
Index settle_gaussian_columns(const Task& task, Parameters& parameters);

/// For BIC.
double count_parameters(const Task& task, Index sources, Index channels);

}  // namespace orthant::noisy
