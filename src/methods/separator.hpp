#pragma once

#include <optional>
#include <orthant/result.hpp>

#include "kernels/requests.hpp"
#include "optimize/monitor.hpp"
#include "samples/samples.hpp"

namespace orthant::methods {

struct Separation {
  /// Without the channels' own statistics.
  Model model;
  /// From the stored samples to the sources.
  kernels::Readout readout;
  optimize::Outcome outcome;
  /// Those that the model rests on.
  samples::Samples fitted;
  /// Of the sources; empty if all are 1.
  Vector deviations;

  /// What gives the sources unit variance.
  Vector units() const {
    return deviations.size() > 0 ? reciprocals(deviations) : Vector::Ones(model.mixing.columns);
  }
};

/// One search for a model.
struct Search {
  samples::Samples samples;
  /// Whether the samples are only some of those that the frame describes.
  bool is_on_part = false;
  /// A mixing matrix to start from; by default the options' `init` decides.
  std::optional<Table> start;
};

/// A method, between the data's units and its own coordinates. It lives on the root.
class Separator {
 public:
  virtual ~Separator() = default;

  /// The store is to hold projection (x - mean), with no more rows than there are channels; and
  /// after them as many flags, if gaps are integrated out.
  virtual const Matrix& projection() const = 0;
  /// Gives none only if a gap in the spectrum set the number of sources, and has proved to say
  /// nothing of such sources as these.
  virtual std::optional<Separation> separate(const Search& search,
                                             optimize::Monitor& monitor) const = 0;
};

/// The columns' order by the variance that they explain, largest first. The first `held` stay.
std::vector<Index> order_by_variance(const Matrix& mixing, Index held);

/// The sign for a source that has none of its own: a clear skew is made positive, and otherwise
/// the largest entry of its mixing column.
double conventional_sign(const Vector& column, double skewness);

}  // namespace orthant::methods
