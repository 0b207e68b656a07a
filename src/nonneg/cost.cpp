#include "nonneg/cost.hpp"

#include <cmath>

#include "linalg/dense.hpp"

namespace orthant::nonneg {

Negativity::Negativity(const samples::Samples& samples, const Matrix& unmixing, const Vector& mean,
                       bool with_outer) {
  const Index k = unmixing.rows();
  samples::Averages averages = samples.average(
      kernels::NegativeSums{samples::affine_map(unmixing, unmixing * mean), with_outer});
  cross = averages.matrix(k, k);
  share = averages.vector(k);
  if (with_outer) outer = averages.symmetric(k);
}

RotationProblem::RotationProblem(samples::Samples samples, Vector mean, Matrix rotation)
    : samples_(std::move(samples)), mean_(std::move(mean)), current_{std::move(rotation), {}} {}

optimize::Evaluation RotationProblem::try_step(const Vector& step) {
  const Index k = mean_.size();
  trial_.rotation = current_.rotation;
  if (step.size() > 0) trial_.rotation = linalg::rotation(unflatten(step, k, k)) * trial_.rotation;
  trial_.negativity = Negativity(samples_, trial_.rotation, mean_);
  const Matrix& cross = trial_.negativity.cross;
  // An error e in y changes J by <|f|> e, and <|f|>^2 <= <f^2> p.
  const Vector reach = cross.diagonal().cwiseProduct(trial_.negativity.share).cwiseSqrt();
  const Vector size = (trial_.rotation * mean_).cwiseAbs().array() + 1;
  return {trial_.negativity.cost(), flatten((cross - cross.transpose()) / 2),
          samples_.epsilon() * (reach.dot(size) + trial_.negativity.cost())};
}

Vector RotationProblem::precondition(const Vector& gradient) const {
  const Index k = mean_.size();
  // The factor 2: each angle stands twice in a skew matrix, with half the gradient in each place.
  return 2 * flatten(precondition_turn(unflatten(gradient, k, k), current_.negativity.share,
                                       current_.rotation * mean_, samples_.count()));
}

double RotationProblem::boldness(const Vector& step) const {
  return linalg::spectral_norm(unflatten(step, mean_.size(), mean_.size()));
}

Matrix precondition_turn(const Matrix& gradient, const Vector& share, const Vector& output_mean,
                         Index samples) {
  const Index k = share.size();
  const Vector p = share.cwiseMax(5.0 / static_cast<double>(samples));
  // Half the division on either side of the damping keeps the whole positive definite.
  const Matrix root = (p.replicate(1, k) + p.transpose().replicate(k, 1)).cwiseSqrt();
  Matrix turn = gradient.cwiseQuotient(root);
  const Vector along = output_mean.normalized();
  const Vector moved = turn * along * (1 - 1 / (1 + output_mean.squaredNorm() / 2));
  turn -= moved * along.transpose() - along * moved.transpose();
  return turn.cwiseQuotient(root);
}

}  // namespace orthant::nonneg
