#pragma once

#include <cstdint>
#include <orthant/table.hpp>
#include <span>
#include <string>
#include <vector>

#include "parallel/random.hpp"

/// Synthetic mixtures with a known truth. A sample depends only on the recipe and its index.
namespace orthant::simulate {

struct Recipe {
  Index sources = 4;
  Index channels = 4;
  Index samples = 100'000;
  /// One name for all sources, or a list that they go through in turn.
  std::vector<std::string> distributions{"exponential"};
  /// The ratio of the mixing matrix's extreme singular values; their root mean square is 1.
  double condition = 3;
  /// Standard deviation of the Gaussian noise on each channel.
  double noise = 0;
  /// Added to every source.
  double baseline = 0;
  std::uint64_t seed = 0;
};

std::vector<std::string> distribution_names();

class Mixture {
 public:
  /// Throws `InputError`.
  explicit Mixture(Recipe recipe);

  const Table& mixing() const { return mixing_; }
  /// One axis, or the rows and columns of pictures.
  const std::vector<Index>& sample_shape() const { return shape_; }
  void draw(Index sample, std::span<double> sources, std::span<double> channels) const;

 private:
  using Distribution = double (*)(parallel::Random&);

  Recipe recipe_;
  std::vector<Distribution> distributions_;  ///< Per source; null for a picture.
  std::vector<Index> shape_;
  Table mixing_;
};

}  // namespace orthant::simulate
