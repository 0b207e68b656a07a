#pragma once

#include <cstdint>
#include <map>
#include <orthant/options.hpp>
#include <orthant/table.hpp>
#include <string>
#include <vector>

namespace orthant {

/// x = mixing s + offset and s = unmixing (x - offset), in the data's units.
/// Sources have unit variance, and are ordered by the variance that they explain.
struct Model {
  Table mixing;     ///< channels x sources
  Table unmixing;   ///< sources x channels
  Table whitening;  ///< sources x channels: the paper's V
  std::vector<double> offset;
  std::vector<double> mean;                 ///< Per channel, over the fitted samples.
  std::vector<double> deviation;            ///< Likewise.
  std::vector<std::uint8_t> channels_used;  ///< 0 for a constant, repeated or dead channel.
};

enum class Termination {
  converged,
  iteration_limit,
  stalled,  ///< Rounding stopped all progress short of the tolerance.
};

struct Summary {
  Termination termination = Termination::converged;
  Index samples = 0;          ///< In the input.
  Index invalid_samples = 0;  ///< Left out for a NaN or an infinity.
  Index rank = 0;             ///< Numerical rank of the channels' covariance.
  Index iterations = 0;
  double objective = 0;
  double passes = 0;  ///< The search's work, in full passes.
  double seconds = 0;
  std::vector<double> eigenvalues;  ///< Of the covariance that was truncated, largest first.
  std::vector<std::string> notes;   ///< What was left out or decided, in words.
  /// One entry per iteration of `objective`, `passes`, `seconds` and, given the truth, the errors.
  std::map<std::string, std::vector<double>> history;
};

/// Running out of iterations is not an error: read `summary.termination`.
struct Result {
  Model model;
  Summary summary;
};

}  // namespace orthant
