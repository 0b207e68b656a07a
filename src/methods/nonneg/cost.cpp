#include "methods/nonneg/cost.hpp"

#include <cmath>

#include "linalg/dense.hpp"

namespace orthant::nonneg {

Negativity::Negativity(const samples::Samples& samples, const kernels::NegativeSums& request) {
  const Index k = request.map.outputs();
  samples::Averages averages = samples.average(request);
  cross = averages.matrix(k, k);
  share = averages.vector(k);
  depth = -averages.vector(k);
  histograms = averages.matrix(k, request.bins.count());
  if (request.with_outer_product) outer = averages.symmetric(k);
}

RotationProblem::RotationProblem(samples::Samples samples, AffineMap basis, Vector mean,
                                 Matrix rotation)
    : samples_(std::move(samples)),
      basis_(std::move(basis)),
      mean_(std::move(mean)),
      current_{std::move(rotation), {}} {}

optimize::Evaluation RotationProblem::try_step(const Vector& step) {
  const Index k = mean_.size();
  trial_.rotation = current_.rotation;
  if (step.size() > 0) trial_.rotation = linalg::rotation(unflatten(step, k, k)) * trial_.rotation;
  trial_.negativity = Negativity(samples_, {.map = basis_.mixed(trial_.rotation),
                                            .is_sparse = current_.negativity.is_sparse()});
  const Matrix& cross = trial_.negativity.cross;
  // An error e in y changes J by <|f|> e.
  const Vector& reach = trial_.negativity.depth;
  const Vector size = (trial_.rotation * basis_.bias).cwiseAbs().array() + 1;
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
  const Matrix inverse_sums = (p.replicate(1, k) + p.transpose().replicate(k, 1)).cwiseInverse();
  const Vector& m = output_mean;
  // Entry by entry, (p_i + p_j) D_ij + p_i u_i m_j - p_j u_j m_i = G_ij, with u = D m.
  Matrix system = -(m * m.cwiseProduct(p).transpose()).cwiseProduct(inverse_sums);
  system.diagonal().array() += 1 + p.cwiseProduct(inverse_sums * m.cwiseAbs2()).array();
  const Vector pull =
      p.cwiseProduct(Vector(linalg::solve(system, gradient.cwiseProduct(inverse_sums) * m)));
  return (gradient - pull * m.transpose() + m * pull.transpose()).cwiseProduct(inverse_sums);
}

}  // namespace orthant::nonneg
