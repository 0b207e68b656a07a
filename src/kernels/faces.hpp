#pragma once

#include <cstdint>
#include <vector>

#include "base/matrix.hpp"

namespace orthant::kernels {

/// The least squares of one sample y on some of a cone's k columns A: on one of its faces.
///
/// It holds the matrix [A y]' [A y], swept on the face's columns (Goodnight 1979), so that a column
/// joins or leaves in (k + 1)^2 steps, and what either would cost can be read off.
class FaceFit {
 public:
  /// @param gram A'A. Columns may coincide.
  explicit FaceFit(const Matrix& gram);

  /// Starts a sample, on all columns and without constraints.
  /// @param overlaps A'y
  void start(const double* overlaps, double squared_length);
  /// Moves to the non-negative least squares.
  void make_non_negative();
  /// Drops the weakest column while that raises residual() + floor by less than `share` of itself.
  /// One column always stays.
  void drop_weak(double share, double floor);
  /// The face's column of the least `significance`.
  Index weakest() const;
  void toggle(Index column);

  Index size() const { return size_; }
  bool uses(Index column) const { return uses_[column] != 0; }
  double amount(Index column) const { return uses(column) ? at(k_, column) : 0; }
  /// The variance of an amount, under noise of unit variance.
  double variance(Index column) const { return -at(column, column); }
  /// An amount over its deviation: the signed distance from the face that lacks that column.
  double significance(Index column) const;
  /// |y - A s|^2
  double residual() const { return std::max(at(k_, k_), 0.0); }

 private:
  double at(Index row, Index column) const { return table_[row * (k_ + 1) + column]; }

  Index k_;
  Index size_ = 0;
  std::vector<double> table_;
  std::vector<double> swept_on_all_;
  std::vector<double> pivot_row_;
  std::vector<std::uint8_t> uses_;
};

/// The non-negative least squares of many samples: samples x k amounts.
/// @param overlaps samples x k
Matrix non_negative_amounts(const Matrix& gram, const Matrix& overlaps);

/// How much a sample's direction counts: next to nothing if noise hides it, and the same for all
/// bright ones, so that no few of them can decide.
struct DirectionWeight {
  /// A direction that is known to a tenth, or 6 degrees, counts half.
  static constexpr double half_weight_length = 10;

  /// The squared length of a dark sample's noise.
  double dark_noise = 0;

  /// The sample's own residual stands for the noise that grows with it, and for faults.
  double operator()(double squared_length, double squared_residual) const {
    const double noise = (dark_noise + squared_residual) / 2;
    return squared_length / (squared_length + half_weight_length * half_weight_length * noise);
  }
  friend void serialize(auto& archive, DirectionWeight& weight) { archive(weight.dark_noise); }
};

/// The squared length that a sample typically has outside a few coordinates, from its length in
/// them: constant for a sensor's noise, and in proportion for that of photons.
struct Unseen {
  double base = 0;
  double slope = 0;

  double operator()(double length) const { return base + slope * length; }
  friend void serialize(auto& archive, Unseen& unseen) { archive(unseen.base, unseen.slope); }
};

/// A mixture whose samples hold few materials each, in m coordinates of which the first k carry the
/// signal. A sample with the direction y costs log(r^2 + floor) + q log(1 + sparsity) on a face of
/// q columns that it misses by r, and counts by its `weight`.
struct FaceModel {
  Matrix columns;  ///< m x k, of unit length
  double sparsity = 0;
  double floor = 0;
  DirectionWeight weight;
  Unseen unseen;

  Index sum_count() const { return columns.cols() * (columns.cols() + columns.rows()) + 2; }
  friend void serialize(auto& archive, FaceModel& model) {
    archive(model.columns, model.sparsity, model.floor, model.weight, model.unseen);
  }
};

/// Adds samples to a `FaceModel`'s sums. With s a direction's amounts, w its weight and
/// u = w / (r^2 + floor), those are u s s' (k x k), u s y' (k x m), w times the cost, and w.
class FaceAdder {
 public:
  explicit FaceAdder(const FaceModel& model);

  /// @param sample Its m coordinates.
  /// @param copies How many samples it stands for.
  void add(const double* sample, double copies, double* sums);

 private:
  FaceModel model_;
  double cost_of_column_;
  FaceFit fit_;
  std::vector<double> direction_;
  std::vector<double> overlaps_;
};

}  // namespace orthant::kernels
