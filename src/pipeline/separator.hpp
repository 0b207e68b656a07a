#pragma once

#include <memory>
#include <orthant/result.hpp>
#include <string>

#include "kernels/requests.hpp"
#include "optimize/monitor.hpp"
#include "pipeline/frame.hpp"
#include "pipeline/journal.hpp"
#include "samples/samples.hpp"

namespace orthant::pipeline {

struct Separation {
  /// Without the channels' own statistics.
  Model model;
  /// From the stored samples to the sources.
  kernels::Readout readout;
  optimize::Outcome outcome;
  /// Whether sources that were taken for non-negative have proved not to be.
  bool is_signed = false;
};

/// A method, between the data's units and its own coordinates. It lives on the root.
class Separator {
 public:
  /// Whether the samples are those that the frame describes, or only some of them.
  enum class Scope { whole, part };

  virtual ~Separator() = default;

  /// The store is to hold projection (x - mean), with no more rows than there are channels; and
  /// after them as many flags, if gaps are integrated out.
  virtual const Matrix& projection() const = 0;
  virtual Separation separate(const samples::Samples& samples, optimize::Monitor& monitor,
                              Scope scope) = 0;
};

/// The columns' order by the variance that they explain, largest first.
std::vector<Index> order_by_variance(const Matrix& mixing);

/// The sign for a source that has none of its own: a clear skew is made positive, and otherwise
/// the largest entry of its mixing column.
double conventional_sign(const Vector& column, double skewness);

}  // namespace orthant::pipeline
