#pragma once

#include <optional>

#include "prepare/gaps.hpp"
#include "prepare/setup.hpp"
#include "samples/levels.hpp"

namespace orthant::prepare {

/// A source, read into a store of scaled samples.
struct Intake {
  /// The source with its gaps flagged, and the scaling of its stored samples.
  struct Gaps {
    GapSource source;
    kernels::Scaling scaling;
  };

  samples::Store store;
  Survey survey;
  /// If missing values are to be integrated out.
  std::optional<Gaps> gaps;
  /// Among the samples that are held out; on the root.
  Index saturated = 0;
  /// What the store holds, if the inputs keep their own levels.
  std::optional<samples::LevelledSource> levelled;
  /// Whether their levels differ, and have been left in.
  bool has_steps = false;
};

/// Reads a source, holds out its faults, and levels its inputs. Collective.
/// @param on_survey Gets each whole read's name and survey, on the root, and may refuse the data.
Intake take_in(const samples::Team& team, const samples::Source& source, const Setup& setup,
               const std::function<void(const std::string&, const Survey&)>& on_survey);

}  // namespace orthant::prepare
