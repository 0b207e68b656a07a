#pragma once

#include <memory>

#include "methods/separator.hpp"
#include "prepare/frame.hpp"

/// Mixing columns that the user knows.
namespace orthant::nonneg {

/// For a model whose columns are all known: there is no search, and only a dark level to learn.
/// Keeps references to the arguments. Throws `InputError`.
std::unique_ptr<methods::Separator> known_separator(const prepare::Frame& frame,
                                                    const Options& options);

/// The known columns, if any. Throws `InputError` for one that no used channel sees.
Matrix known_columns(const prepare::Frame& frame, const Options& options);

/// Gives the first columns of a separation the known ones' lengths, and its sources their units.
void measure_in(const Matrix& known, const Vector& weights, methods::Separation& separation);

/// Puts a dark level into the offset of the channels that have weight, and reports it.
void adopt_dark_level(const Vector& level, const Vector& weights, Model& model,
                      optimize::Monitor& monitor);

}  // namespace orthant::nonneg
