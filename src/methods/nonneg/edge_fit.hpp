#pragma once

#include <optional>

#include "methods/nonneg/edge.hpp"
#include "methods/nonneg/edge_likelihood.hpp"

namespace orthant::nonneg {

/// Minimises the edge likelihood in rounds, stiffening the edges as they sharpen.
///
/// `floor` learns where each edge lies, and gives each the stiffness that makes its estimate least
/// variable. `cone` keeps all edges through the origin, and stiffens them as far as noise allows.
class EdgeFit {
 public:
  /// From outputs with their edges at zero.
  static EdgeFit floor(const Moments& moments, const AffineMap& outputs, std::vector<Edge> edges);
  /// @param noise The covariance of sensor noise in the stored samples.
  static EdgeFit cone(const Moments& moments, const AffineMap& outputs, Matrix noise);

  /// The first rounds, each searched with care.
  void start(const samples::Population& pilot, optimize::Monitor& monitor);
  /// Follows the edges on more samples.
  void advance(const samples::Population& rung, optimize::Monitor& monitor);
  /// The same, to a tolerance on all samples; by default within the sampling error.
  optimize::Outcome finish(const samples::Population& all, std::optional<double> tolerance,
                           optimize::Monitor& monitor);

  const AffineMap& outputs() const { return model_.outputs; }
  Matrix unmixing() const { return model_.outputs.matrix; }
  /// The mean slope of each score, for outputs of unit variance.
  Vector stiffness(const Moments& moments) const;
  /// Whether more samples would sharpen every edge further, as they do only without noise.
  bool is_sharp(Index count) const;

 private:
  struct Effort {
    double share_of_error;
    Index most_iterations;
    std::optional<double> tolerance;
  };

  EdgeFit() = default;
  Index k() const { return model_.outputs.outputs(); }
  double sampling_error(Index count);
  EdgeLikelihood pose(const samples::Population& population) const;
  optimize::Outcome search(const samples::Population& population, const Effort& effort,
                           optimize::Monitor& monitor);
  void remove_leaks(const samples::Population& population);
  void leap(const samples::Population& population, optimize::Monitor& monitor);
  bool stiffen(const samples::Population& population);
  bool lower_floors(const samples::Population& population);
  void rescale(const Moments& moments);
  std::optional<samples::Samples> working_set(const samples::Population& all) const;
  void begin_stage(const samples::Samples& samples, optimize::Monitor& monitor) const;

  EdgeLikelihood::Model model_;
  Matrix noise_;
  /// From the last pass, or as expected of the next.
  Negativity last_;
  Vector blurs_;
};

}  // namespace orthant::nonneg
