#pragma once

namespace orthant::methods {

/// What a fitted model takes for granted, and so what can speak against it. The defaults are those
/// of ordinary ICA.
struct Assumptions {
  bool sources_are_independent = true;
  bool sources_are_non_negative = false;
  /// The solution is determined by where the sources reach zero.
  bool sources_are_grounded = false;
  /// The columns are non-negative too, and so must the data be. Variation within a material may
  /// carry linear estimates of the sources far below zero.
  bool is_physical_mixture = false;
  /// The user has given all the columns, so only their fit to the data is in question.
  bool columns_are_known = false;
  /// Noise of its own size in each channel accounts for any structure in the residual.
  bool noise_is_uneven = false;
};

}  // namespace orthant::methods
