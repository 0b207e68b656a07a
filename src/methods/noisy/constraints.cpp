#include "methods/noisy/constraints.hpp"

namespace orthant::noisy {

Vector Constraints::nearest(Index j, const Vector& column) const {
  if (j < known_directions.cols())
    return known_directions.col(j) *
           std::max(known_directions.col(j).dot(column), 1e-3 * column.norm());
  return positive ? column.cwiseMax(0) : column;
}

Matrix Constraints::nearest(Matrix mixing) const {
  for (Index j = 0; j < mixing.cols() && any(); ++j) mixing.col(j) = nearest(j, mixing.col(j));
  return mixing;
}

Freedom::Freedom(const Constraints& constraints, const Matrix& mixing, const Matrix& gradient)
    : known_directions_(constraints.known_directions),
      at_zero_((mixing.array() <= 0).cast<double>() * (constraints.positive ? 1 : 0)),
      held_(Matrix::Zero(mixing.rows(), mixing.cols())) {
  at_zero_.leftCols(known_directions_.cols()) = 0;
  hold_against(gradient);
}

bool Freedom::hold_against(const Matrix& step) {
  const double before = held_.sum();
  held_ = held_.max(at_zero_ * (step.array() < 0).cast<double>());
  return held_.sum() > before;
}

Matrix Freedom::allowed_part(Matrix step) const {
  for (Index j = 0; j < known_directions_.cols(); ++j)
    step.col(j) = known_directions_.col(j) * known_directions_.col(j).dot(step.col(j));
  return step.array() * (1 - held_);
}

Matrix Freedom::solve(const Solver& unconstrained, const Matrix& gradient) const {
  // Conjugate gradients find the forces, along the forbidden directions, that cancel the step
  // there.
  const auto forbidden = [&](const Matrix& step) -> Matrix { return step - allowed_part(step); };
  Matrix step = unconstrained(gradient);
  Matrix excess = forbidden(step);
  Matrix force = excess;
  const double small = 1e-12 * excess.squaredNorm();
  for (int i = 0; i < 200 && excess.squaredNorm() > small; ++i) {
    const Matrix response = unconstrained(force);
    const double size = excess.squaredNorm();
    step -= size / force.cwiseProduct(response).sum() * response;
    excess = forbidden(step);
    force = excess + excess.squaredNorm() / size * force;
  }
  return allowed_part(step);
}

}  // namespace orthant::noisy
