#include "methods/nonneg/paper_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <orthant/error.hpp>

#include "linalg/dense.hpp"
#include "methods/nonneg/cost.hpp"

namespace orthant::nonneg {
namespace {

/// The paper's cost (halved) at W, and the change of W per unit step.
struct Slope {
  double cost;
  Matrix change;
};

/// Equation 5.5: dW = -(<f y'> - <y f'>) W.
Slope gradient_rule(const Negativity& sums, const Matrix& w) {
  return {sums.cost(), (sums.cross.transpose() - sums.cross) * w};
}

/// Non-negative PCA: dW = <g r'>, with g = y - f and the residual r = z - W'g = E z + W'f, where
/// E = I - W'W. All follows from <z z'> = I + m m', <f z'> and <f f'>.
Slope pca_rule(const Negativity& sums, const Matrix& w, const Vector& mean) {
  const Matrix identity = Matrix::Identity(w.rows(), w.rows());
  const Matrix e = identity - w.transpose() * w;
  const Matrix fz = linalg::solve(w, sums.cross.transpose()).transpose();
  const Matrix zr = (identity + mean * mean.transpose()) * e + fz.transpose() * w;
  const Matrix fr = fz * e + sums.outer * w;
  return {((e * zr).trace() + w.cwiseProduct(fr).sum()) / 2, w * zr - fr};
}

}  // namespace

optimize::Outcome follow_rule(const PaperRule& rule, const samples::Samples& samples,
                              const Vector& mean, Matrix& unmixing, optimize::Monitor& monitor) {
  const bool is_pca = rule.optimizer == Optimizer::pca;
  // The largest curvature is about 1 + m'm; the paper's step is safe only while that is small.
  const double safe_step = 0.9 / (1 + mean.squaredNorm());
  const double step = rule.step.value_or(std::min(0.03, safe_step));
  monitor.begin_stage(is_pca ? "non-negative PCA" : "gradient rule");
  const auto iterate = [&]() -> std::optional<optimize::Outcome> {
    const Negativity sums(samples, {AffineMap{unmixing, unmixing * mean}, is_pca});
    const Slope slope = is_pca ? pca_rule(sums, unmixing, mean) : gradient_rule(sums, unmixing);
    const double distance = precondition_turn(slope.change * unmixing.transpose(), sums.share,
                                              unmixing * mean, samples.count())
                                .cwiseAbs()
                                .maxCoeff();
    monitor.record({slope.cost, distance, rule.tolerance, [&] { return unmixing; }});
    if (distance <= rule.tolerance) return {{Termination::converged, slope.cost}};
    if (!monitor.start_iteration()) return {{Termination::iteration_limit, slope.cost}};

    unmixing += step * slope.change;
    if (!(unmixing.norm() < 1e6))
      throw InputError(
          fmt::format("the rule diverges with `step` {}; use at most {:.2g}", step, safe_step));
    if (!is_pca) unmixing = linalg::polar_factor(unmixing);  // equation 4.6
    return std::nullopt;
  };
  return monitor.run(
      {[&](Archive& archive) { archive(unmixing); }, [&] { return unmixing; }, iterate});
}

}  // namespace orthant::nonneg
