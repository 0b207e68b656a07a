#pragma once

#include "methods/separator.hpp"
#include "prepare/frame.hpp"

namespace orthant::methods {

/// The coordinates of a method whose sources are a linear function of white samples.
class WhiteSpace {
 public:
  /// The frame's leading principal components. Keeps a reference to it.
  explicit WhiteSpace(const prepare::Frame& frame);
  /// Stores further white coordinates after those.
  /// @param columns Their way back to the channels.
  void add_coordinates(const Matrix& rows, const Matrix& columns);
  /// Stores what more it takes to have these functions of the channels.
  void add_coordinates_for(const Matrix& rows);
  [[noreturn]] void refuse_count() const;

  const prepare::Whitening& whitening() const { return whitening_; }
  const Matrix& projection() const { return projection_; }
  const Matrix& inverse() const { return inverse_; }

  /// A part's moments cost a pass; those of all samples are known.
  static samples::Population population(const Search& search);
  /// The rotation of the white coordinates to start from; none leaves it to the method.
  std::optional<Matrix> start(const Search& search, const Options& options) const;
  /// Gives sources without a sign of their own the conventional one.
  AffineMap with_conventional_signs(const AffineMap& sources,
                                    const samples::Samples& samples) const;

  /// Sources of the stored samples, with their matrices in the data's units.
  struct Sources {
    AffineMap map;
    Matrix mixing;
    Matrix unmixing;
  };
  Sources in_data_units(const AffineMap& sources) const;
  /// Orders them, but for the first `held`, and finds the offset.
  Separation assemble(const Sources& sources, const optimize::Outcome& outcome,
                      const samples::Samples& fitted, Index held = 0) const;

 private:
  const prepare::Frame& frame_;
  prepare::Whitening whitening_;
  Matrix projection_;
  Matrix inverse_;
};

}  // namespace orthant::methods
