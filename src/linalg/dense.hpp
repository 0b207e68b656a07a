#pragma once

#include <orthant/error.hpp>

#include "base/matrix.hpp"
#include "base/random.hpp"

/// Decompositions of matrices that one rank holds.
namespace orthant::linalg {

/// A decomposition met a NaN, or did not converge.
class Breakdown : public Error {
 public:
  using Error::Error;
};

/// matrix = vectors diag(values) vectors', largest value first.
struct Eigensystem {
  Vector values;
  Matrix vectors;
};
Eigensystem eigensystem(Matrix symmetric);

/// matrix = left diag(values) right', thin, largest value first.
struct Svd {
  Matrix left;
  Vector values;
  Matrix right;
};
Svd svd(Matrix matrix);

/// matrix^exponent for a positive definite matrix; eigenvalues lost to rounding are floored.
Matrix symmetric_power(const Matrix& matrix, double exponent);

/// The nearest matrix with orthonormal rows or columns: (M M')^(-1/2) M.
Matrix polar_factor(const Matrix& matrix);

/// matrix^-1 right_side.
Matrix solve(const Matrix& matrix, const Matrix& right_side);
Matrix inverse(const Matrix& matrix);
/// Of a matrix of full row or column rank.
Matrix pseudo_inverse(const Matrix& matrix);
double log_abs_determinant(const Matrix& matrix);

/// The largest singular value, to a few percent.
double spectral_norm(const Matrix& matrix);

/// The orthogonal matrix that agrees with exp(skew) to fourth order.
Matrix rotation(const Matrix& skew);

/// Uniformly distributed, with orthonormal rows or columns.
Matrix random_orthogonal(Index rows, Index columns, Random& random);

}  // namespace orthant::linalg
