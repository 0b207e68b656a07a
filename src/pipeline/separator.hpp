#pragma once

#include <memory>
#include <orthant/result.hpp>
#include <string>

#include "kernels/requests.hpp"
#include "optimize/monitor.hpp"
#include "pipeline/journal.hpp"
#include "samples/samples.hpp"
#include "whiten/whitening.hpp"

namespace orthant::pipeline {

/// What the survey tells the root before any search.
struct Frame {
  std::string name;  ///< Of the input, for messages.
  whiten::Channels channels;
  whiten::Span span;
  whiten::Axes axes;
  Index sources = 0;
  /// Whether `sources` came from a gap in the spectrum, which says nothing for signed data.
  bool rests_on_gap = false;
  /// See `samples::Survey`.
  Vector presence;
};

struct Separation {
  /// Without the channels' own statistics.
  Model model;
  /// From the stored samples to the sources.
  kernels::Readout readout;
  optimize::Outcome outcome;
};

/// A method, between the data's units and its own coordinates. It lives on the root.
class Separator {
 public:
  /// Whether the samples are those that the frame describes, or only some of them.
  enum class Scope { whole, part };

  virtual ~Separator() = default;

  /// The store is to hold projection (x - mean), with no more rows than there are channels.
  virtual const Matrix& projection() const = 0;
  virtual Separation separate(const samples::Samples& samples, optimize::Monitor& monitor,
                              Scope scope) = 0;
};

/// Each keeps references to its arguments.
std::unique_ptr<Separator> make_separator(const Frame& frame, const Options& options,
                                          Journal& journal);
std::unique_ptr<Separator> linear_separator(const Frame& frame, const Options& options,
                                            Journal& journal);
std::unique_ptr<Separator> noisy_separator(const Frame& frame, const Options& options,
                                           Journal& journal);

/// The columns' order by the variance that they explain, largest first.
std::vector<Index> order_by_variance(const Matrix& mixing);

/// The sign for a source that has none of its own: a clear skew is made positive, and otherwise
/// the largest entry of its mixing column.
double conventional_sign(const Vector& column, double skewness);

}  // namespace orthant::pipeline
