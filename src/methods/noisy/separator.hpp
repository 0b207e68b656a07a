#pragma once

#include "methods/method.hpp"

/// The noisy method, between the data's units and its own coordinates.
namespace orthant::noisy {

std::unique_ptr<methods::Separator> make_separator(const prepare::Frame& frame,
                                                   const Options& options);

/// See `methods::Definition::application`. With diagonal noise, gaps are integrated out, and
/// nothing grows as the square of the channels.
methods::Application make_application(const samples::Team& team, const Model& model,
                                      const samples::Source& source,
                                      std::optional<Precision> likelihood_precision);

}  // namespace orthant::noisy
