#pragma once

#include <cstdint>
#include <orthant/tools.hpp>
#include <span>
#include <string>
#include <vector>

#include "base/random.hpp"

/// Synthetic mixtures with a known truth. A sample depends only on the recipe and its index.
namespace orthant::simulate {

std::vector<std::string> distribution_names();

class Mixture {
 public:
  /// Throws `InputError`.
  explicit Mixture(Recipe recipe);

  /// With its defaults filled in.
  const Recipe& recipe() const { return recipe_; }
  const Table& mixing() const { return mixing_; }
  /// One axis, or the rows and columns of pictures.
  const std::vector<Index>& sample_shape() const { return shape_; }
  void draw(Index sample, std::span<double> sources, std::span<double> channels) const;

 private:
  using Distribution = double (*)(Random&);

  Recipe recipe_;
  std::vector<Distribution> distributions_;  ///< Per source; null for a picture.
  std::vector<Index> shape_;
  Table mixing_;
};

}  // namespace orthant::simulate
