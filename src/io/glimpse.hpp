#pragma once

#include <Eigen/Core>
#include <orthant/array.hpp>
#include <string>

namespace orthant::io {

/// samples x columns, with NaN for samples that have none.
using Values = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic>;

/// What to see of a dataset that has a row, or one value, per sample.
struct Portion {
  std::string dataset;
  /// One input's samples: they have this shape, and begin here along the first axis.
  Shape shape;
  Index first = 0;
  /// The leading ones.
  Index columns = 1;
  Index most_samples = 0;
  /// Points along each side of a map.
  Index most_side = 0;
};

/// A bounded view of a portion, however many samples it has.
struct Glimpse {
  /// All samples, or evenly spread stretches of them.
  Values values;
  /// The first sample of each of these stretches, which are equally long.
  std::vector<Index> starts;
  /// With two or more axes longer than 1: a grid over the last two, row by row, at the middle of
  /// the others.
  Values map;
  Index map_width = 0;
};

}  // namespace orthant::io
