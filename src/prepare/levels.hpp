#pragma once

#include "prepare/setup.hpp"
#include "prepare/survey.hpp"
#include "samples/levels.hpp"

namespace orthant::prepare {

/// How the means of joined inputs differ.
struct LevelSteps {
  /// inputs x channels, in the data's units: each input's mean less that of all. Empty if they
  /// agree.
  Table levels;
  /// Whether they are plainly the amplifiers' and no source's: they make up most of some channel's
  /// variance, and in that channel some input lies below zero.
  bool are_offsets = false;

  friend void serialize(auto& archive, LevelSteps& steps) {
    archive(steps.levels, steps.are_offsets);
  }
};

/// @param inputs Of the scaled samples that the survey describes.
LevelSteps level_steps(const samples::InputMeans& inputs, const Survey& survey);

}  // namespace orthant::prepare
