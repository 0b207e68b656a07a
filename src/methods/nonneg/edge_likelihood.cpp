#include "methods/nonneg/edge_likelihood.hpp"

#include "linalg/dense.hpp"

namespace orthant::nonneg {

EdgeLikelihood::EdgeLikelihood(samples::Samples samples, const Moments& moments, Model model,
                               kernels::Bins bins, bool is_sparse)
    : samples_(std::move(samples)),
      moments_(moments),
      model_(std::move(model)),
      bins_(bins),
      is_sparse_(is_sparse),
      current_{model_.outputs} {
  Vector mean = Vector::Ones(width());
  mean.head(k()) = model_.outputs.mean(moments_);
  Matrix second_moment = mean * mean.transpose();
  second_moment.topLeftCorner(k(), k()) += model_.outputs.covariance(moments_);
  precision_ =
      linalg::inverse(second_moment + 1e-9 * Matrix(second_moment.diagonal().asDiagonal()));
}

AffineMap EdgeLikelihood::moved(const Vector& step) const {
  const Matrix change = unflatten(step, k(), width());
  AffineMap result = current_.outputs.mixed(Matrix::Identity(k(), k()) + change.leftCols(k()));
  if (model_.learns_floor) result.bias += change.col(k());
  return result;
}

optimize::Evaluation EdgeLikelihood::try_step(const Vector& step) {
  trial_.outputs = step.size() > 0 ? moved(step) : current_.outputs;
  trial_.log_determinant = current_.log_determinant;
  if (step.size() > 0)
    trial_.log_determinant +=
        linalg::log_abs_determinant(Matrix::Identity(k(), k()) + unflatten(step, k(), k()));
  trial_.negativity = Negativity(samples_, {trial_.outputs, false, bins_, is_sparse_});
  const Negativity& sums = trial_.negativity;
  const Vector mean = trial_.outputs.mean(moments_);
  const Vector pull = model_.stiffness.cwiseProduct(sums.depth);

  Matrix gradient(k(), width());
  gradient.leftCols(k()) = model_.stiffness.asDiagonal() * sums.cross - Matrix::Identity(k(), k());
  gradient.leftCols(k()).rowwise() += mean.transpose();
  if (model_.learns_floor) gradient.col(k()) = 1 - pull.array();
  const Vector size = trial_.outputs.bias.cwiseAbs() + trial_.outputs.matrix.rowwise().norm();
  return {mean.sum() + model_.stiffness.dot(sums.cross.diagonal()) / 2 - trial_.log_determinant,
          flatten(gradient), samples_.epsilon() * pull.dot(size)};
}

void EdgeLikelihood::accept() {
  current_ = trial_;
  is_sparse_ = current_.negativity.is_sparse();
}

Vector EdgeLikelihood::precondition(const Vector& gradient) const {
  // Row i's Hessian is stiffness_i <[y_i < 0] y y'>. Given y_i = 0, the other outputs' second
  // moment has as its inverse the whole one's, less row and column i.
  const Negativity& sums = current_.negativity;
  const Vector share =
      sums.share.cwiseMax(static_cast<double>(k()) / static_cast<double>(samples_.count()));
  const Vector curvature = model_.stiffness.cwiseProduct(share).cwiseMax(1.5);
  Matrix rest = unflatten(gradient, k(), width());
  const Vector own = rest.diagonal();
  rest.diagonal().setZero();
  // But a rare source may have no sample below an edge. Count on one, which holds its part of the
  // variance: a step that overshot would hardly be drawn back.
  Matrix damping = Matrix::Ones(k(), width());
  for (Index j = 0; j < std::ssize(model_.rare_shares); ++j)
    if (const double active = model_.rare_shares[j] * static_cast<double>(samples_.count());
        active > 0)
      damping.col(j) = (std::max(active, 1.0) * share).cwiseMin(1).cwiseSqrt();
  Matrix step = curvature.cwiseInverse().asDiagonal() *
                damping.cwiseProduct(damping.cwiseProduct(rest) * precision_);
  step.diagonal() =
      own.array() / (1 + model_.stiffness.cwiseProduct(sums.cross.diagonal()).array());
  return flatten(step);
}

double EdgeLikelihood::boldness(const Vector& step) const {
  return linalg::spectral_norm(unflatten(step, k(), width())) / 0.5;
}

double EdgeLikelihood::distance(const Vector& step, const Vector& /*gradient*/) const {
  // A row's own scale does not affect the separation.
  Matrix turn = unflatten(step, k(), k());
  turn.diagonal().setZero();
  return turn.rowwise().norm().cwiseQuotient(model_.error_ratios).maxCoeff() /
         std::sqrt(static_cast<double>(k()));
}

Matrix EdgeLikelihood::unmixing() const {
  return current_.outputs.with_unit_variance(moments_).matrix;
}

}  // namespace orthant::nonneg
