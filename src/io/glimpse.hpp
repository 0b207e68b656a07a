#pragma once

#include <Eigen/Core>
#include <orthant/table.hpp>
#include <string>
#include <vector>

namespace orthant::io {

/// samples x sources, with NaN for samples that have none.
using Values = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic>;

/// A bounded view of the sources, however many samples they have.
struct Glimpse {
  std::string dataset;  ///< Empty if the result holds no sources.
  /// Of the sample axes, without those of length 1.
  std::vector<Index> shape;
  /// All samples, or evenly spread stretches of them.
  Values values;
  /// With two or more axes: a grid over the last two, row by row, at the middle of the others.
  Values map;
  Index map_width = 0;
  /// The dataset that is the dimension scale of the mixing matrix's rows, if any.
  std::string channel_scale;
};

}  // namespace orthant::io
