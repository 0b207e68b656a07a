#pragma once

#include <orthant/output.hpp>

#include "methods/method.hpp"

/// Amounts that can be published: of columns as large as pure samples, and never negative.
namespace orthant::methods {

/// Per source, its value in a pure sample. Those are the values in whose units the purest samples
/// of every source sum to one, on average. That needs no sample to be quite pure, if all sum to
/// one.
/// @param sources A sample in each row.
Vector pure_amounts(const Matrix& sources);

/// Gives the separation's model its endmembers, and returns some of the samples' sums of amounts in
/// those units. Known columns are endmembers as they are.
/// @param projection That of the stored samples.
Vector find_endmembers(Separation& separation, const Matrix& projection, const Vector& mean,
                       Index known_columns);

/// How a model with endmembers turns raw samples into abundances and a residual, in float64.
Application abundance_application(const Model& model, Abundances kind);

}  // namespace orthant::methods
