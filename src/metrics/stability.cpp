#include "metrics/stability.hpp"

#include <cmath>
#include <numbers>

#include "linalg/dense.hpp"
#include "metrics/metrics.hpp"

namespace orthant::metrics {

void match_run(const Model& model, const Matrix& found, Restart& run) {
  const Vector scales = reciprocals(to_vector(model.deviation));
  const Matrix mixing = scales.asDiagonal() * to_matrix(model.mixing);
  const linalg::Svd parts = linalg::svd(mixing);
  const Index rank = (parts.values.array() > 1e-12 * parts.values(0)).count();
  const Matrix to_axes =
      parts.values.head(rank).cwiseInverse().asDiagonal() * parts.left.leftCols(rank).transpose();
  const Matrix own = (to_axes * mixing).colwise().normalized();
  const Matrix other = (to_axes * (scales.asDiagonal() * found)).colwise().normalized();
  const Matrix cosines = other.transpose() * own;
  const std::vector<Index> partner = best_matching(cosines);
  Matrix matched = to_matrix(run.mixing);
  for (Index i = 0; i < mixing.cols(); ++i) {
    if (partner[i] < 0) continue;
    const double cosine = cosines(partner[i], i);
    matched.col(i) = std::copysign(1.0, cosine) * found.col(partner[i]);
    // The whole angle would grow with the number of sources; the largest part of it does not.
    const Vector change = other.col(partner[i]) - cosine * own.col(i);
    run.angles[i] = std::atan2((own.transpose() * change).cwiseAbs().maxCoeff(), std::abs(cosine)) *
                    180 / std::numbers::pi;
  }
  run.mixing = to_table(matched);
}

std::vector<double> stability_of(const std::vector<Restart>& runs) {
  Vector mean = Vector::Zero(runs[0].mixing.columns);
  for (const Restart& run : runs) mean += to_vector(run.angles) / static_cast<double>(runs.size());
  return to_list((1 - mean.array() / 45).max(0));
}

}  // namespace orthant::metrics
