#include "linalg/dense.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <orthant/error.hpp>

// NOLINTBEGIN(readability-identifier-naming): LAPACK's names.
extern "C" {
void dsyevd_(const char* job, const char* triangle, const int* n, double* a, const int* lda,
             double* values, double* work, const int* work_size, int* int_work,
             const int* int_work_size, int* info, std::size_t, std::size_t);
void dgesdd_(const char* job, const int* m, const int* n, double* a, const int* lda, double* values,
             double* u, const int* ldu, double* vt, const int* ldvt, double* work,
             const int* work_size, int* int_work, int* info, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace orthant::linalg {
namespace {

/// Calls a LAPACK routine twice: to ask for the workspace, and to work.
template <class Routine>
void with_workspace(const Matrix& input, const Routine& routine) {
  if (!input.allFinite())
    throw Breakdown("a matrix that must be decomposed holds a NaN or infinity");
  double wanted = 0;
  routine(&wanted, -1);
  std::vector<double> work(static_cast<std::size_t>(wanted) + 1);
  if (routine(work.data(), static_cast<int>(work.size())) != 0)
    throw Breakdown("a LAPACK decomposition did not converge");
}

}  // namespace

Eigensystem eigensystem(Matrix symmetric) {
  const int n = static_cast<int>(symmetric.rows());
  Vector values(n);
  const int int_work_size = 3 + 5 * n;
  std::vector<int> int_work(int_work_size);
  with_workspace(symmetric, [&](double* work, int work_size) {
    int info = 0;
    dsyevd_("V", "L", &n, symmetric.data(), &n, values.data(), work, &work_size, int_work.data(),
            &int_work_size, &info, 1, 1);
    return info;
  });
  return {values.reverse(), symmetric.rowwise().reverse()};
}

Svd svd(Matrix matrix) {
  const int m = static_cast<int>(matrix.rows());
  const int n = static_cast<int>(matrix.cols());
  const int r = std::min(m, n);
  Svd result{Matrix(m, r), Vector(r), Matrix(r, n)};
  std::vector<int> int_work(std::size_t{8} * r);
  with_workspace(matrix, [&](double* work, int work_size) {
    int info = 0;
    dgesdd_("S", &m, &n, matrix.data(), &m, result.values.data(), result.left.data(), &m,
            result.right.data(), &r, work, &work_size, int_work.data(), &info, 1);
    return info;
  });
  result.right.transposeInPlace();
  return result;
}

Matrix symmetric_power(const Matrix& matrix, double exponent) {
  const Eigensystem eigen = eigensystem(matrix);
  const double floor = std::max(1e-15 * eigen.values(0), 1e-300);
  const Vector powers = eigen.values.array().max(floor).pow(exponent);
  const Matrix scaled = eigen.vectors * powers.asDiagonal();
  return scaled * eigen.vectors.transpose();
}

Matrix polar_factor(const Matrix& matrix) {
  const Svd parts = svd(matrix);
  return parts.left * parts.right.transpose();
}

Matrix solve(const Matrix& matrix, const Matrix& right_side) {
  return matrix.partialPivLu().solve(right_side);
}

Matrix inverse(const Matrix& matrix) {
  return solve(matrix, Matrix::Identity(matrix.rows(), matrix.rows()));
}

Matrix pseudo_inverse(const Matrix& matrix) {
  const Svd parts = svd(matrix);
  const Matrix scaled = parts.right * parts.values.cwiseInverse().asDiagonal();
  return scaled * parts.left.transpose();
}

double log_abs_determinant(const Matrix& matrix) {
  return matrix.partialPivLu().matrixLU().diagonal().array().abs().log().sum();
}

double spectral_norm(const Matrix& matrix) {
  Index longest = 0;
  double norm = matrix.rowwise().norm().maxCoeff(&longest);
  Vector direction = matrix.row(longest).transpose();
  for (int i = 0; i < 12 && norm > 0; ++i) {
    const Vector image = matrix * direction.normalized();
    norm = image.norm();
    direction = matrix.transpose() * image;
  }
  return norm;
}

Matrix rotation(const Matrix& skew) {
  // The (2, 2) Pade approximant, which maps skew matrices to orthogonal ones exactly.
  const Matrix even = Matrix::Identity(skew.rows(), skew.rows()) + skew * skew / 12;
  return solve(even - skew / 2, even + skew / 2);
}

Matrix random_orthogonal(Index rows, Index columns, Random& random) {
  Matrix gaussian(rows, columns);
  std::generate_n(gaussian.data(), gaussian.size(), [&] { return random.normal(); });
  return polar_factor(gaussian);
}

}  // namespace orthant::linalg
