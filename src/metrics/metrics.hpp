#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/matrix.hpp"

/// Errors against a known truth. A `transfer` matrix takes the true sources, at unit variance, to
/// the outputs: the paper's W V A.
namespace orthant::metrics {

/// |I - P'P|^2 / n^2: e_Orth (equation 5.2) of W V A, and e_White (5.7) of V A.
double orthogonality_error(const Matrix& transfer);
/// e_Perm (equation 5.3), which is blind to sign.
double permutation_error(const Matrix& transfer);
/// From 0, for a scaled permutation, to 1. The matrix is square.
double amari_distance(const Matrix& transfer);

/// For each column its own row, with the largest total of |similarity|; -1 where rows run out.
std::vector<Index> best_matching(const Matrix& similarity);

/// Those three, under their names in a result; the last is NaN unless `transfer` is square.
std::map<std::string, double> separation_errors(const Matrix& transfer);

}  // namespace orthant::metrics
