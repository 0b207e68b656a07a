#include "prepare/levels.hpp"

namespace orthant::prepare {

LevelSteps level_steps(const samples::InputMeans& inputs, const Survey& survey) {
  // Chance gives the steps a share (inputs - 1) / samples of a channel's variance. Between two
  // inputs, it exceeds this multiple of that in one channel of 100,000.
  constexpr double beyond_chance = 20;
  const Vector weights = inputs.counts / inputs.counts.sum();
  const Vector is_fitted = inputs.counts.cwiseMin(1);
  const Matrix steps =
      is_fitted.asDiagonal() * (inputs.means.rowwise() - weights.transpose() * inputs.means);
  const Vector shares = (steps.cwiseAbs2().transpose() * weights)
                            .cwiseProduct(reciprocals(survey.variances.cwiseMax(0)));
  if (shares.maxCoeff() <= beyond_chance * (is_fitted.sum() - 1) / inputs.counts.sum()) return {};
  const Matrix levels = steps * reciprocals(to_vector(survey.scaling.scale)).asDiagonal();
  const Vector lowest = survey.mean() + levels.colwise().minCoeff().transpose();
  return {to_table(levels), (shares.array() > 0.5 && lowest.array() < 0).any()};
}

}  // namespace orthant::prepare
