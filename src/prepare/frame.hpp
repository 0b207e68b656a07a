#pragma once

#include "optimize/trail.hpp"
#include "prepare/intake.hpp"
#include "prepare/whitening.hpp"

namespace orthant::prepare {

/// Data that varies by less than this share of its mean sits on offsets, as electrodes do. Neither
/// its sign nor its size then says anything.
constexpr double least_spread = 0.02;

/// What the survey tells the root before any search.
struct Frame {
  std::string name;  ///< Of the input, for messages.
  Channels channels;
  Span span;
  Axes axes;
  Index samples = 0;  ///< Those that the moments come from.
  Index sources = 0;
  /// Whether `sources` came from a gap in the spectrum or from a sum to one, which say nothing for
  /// signed data.
  bool rests_on_gap = false;
  /// See `Survey`.
  Vector presence;
  /// Some of the fitted samples, evenly drawn, in the data's units: samples x channels. None where
  /// gaps are integrated out.
  Matrix excerpt;
};

/// Finds the data's span and principal axes, and settles the number of sources.
/// Collective; the frame is on the root.
/// @param trail_for Gives the trail for loops that depend on the data, the options and a matrix.
Frame make_frame(const samples::Team& team, const samples::Source& source, Intake& intake,
                 const Setup& setup,
                 const std::function<optimize::Trail(const Matrix&)>& trail_for);

}  // namespace orthant::prepare
