#pragma once

#include <memory>
#include <string>

#include "methods/nonneg/trials.hpp"
#include "mixture/family.hpp"

namespace orthant::nonneg {

/// Ordinary ICA, which needs no trial of its own.
struct Signed {};
/// A family of physical mixtures, whose first candidate is meant.
using Mixture = std::unique_ptr<mixture::Family>;

struct Choice {
  std::variant<Signed, Candidate, Mixture> chosen;
  std::string reason;
  /// The mixing matrices of the other admissible candidates.
  std::vector<Matrix> rivals;
};

/// The one place where models meet. Each family's candidates are fitted on the pilot, admitted if
/// their own assumptions hold, and then compared; see docs/mixtures.md. A refinement that the
/// options name is taken whatever comes of that.
/// @param pilot Outliers are taken out of it.
Choice judge(const samples::Population& all, samples::Population& pilot, const Space& space,
             const std::optional<Matrix>& start, const Options& options,
             optimize::Monitor& monitor);

}  // namespace orthant::nonneg
