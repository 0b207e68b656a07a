#pragma once

#include "samples/samples.hpp"

/// Symmetric FastICA with tanh (A. Hyvarinen, 1999). `whitening` takes stored samples to k white
/// coordinates; these samples may be a subset, and so only nearly white.
namespace orthant::prepare {

/// The iteration, in coordinates that are white on the very samples that it runs on: under heavy
/// tails a subset of white samples is far from white.
class FastIca {
 public:
  FastIca(const samples::Population& population, const Matrix& whitening, Matrix rotation);

  /// Takes one step, and returns the sine of the largest angle that a row turned by.
  double step(double stride = 1);
  double contrast() const { return contrast_; }
  /// Of the coordinates that were given.
  Matrix rotation() const;
  void state(Archive& archive) { archive(rotation_); }

 private:
  const samples::Samples& samples_;
  AffineMap basis_;
  Matrix correction_;
  Matrix rotation_;
  double contrast_ = 0;
};

/// How many samples FastICA needs to find k sources roughly, even nearly Gaussian ones.
constexpr Index start_samples(Index k) { return std::max<Index>(1000, 400 * k); }
samples::Population start_population(const samples::Samples& all, Index k);

/// A rough rotation of the white coordinates to independent outputs: the start of the searches.
Matrix rough_rotation(const samples::Population& population, const Matrix& whitening,
                      Matrix rotation);

}  // namespace orthant::prepare
