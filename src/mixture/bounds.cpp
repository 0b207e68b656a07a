#include "mixture/bounds.hpp"

#include "base/statistics.hpp"
#include "linalg/dense.hpp"
#include "mixture/constants.hpp"
#include "optimize/lbfgs.hpp"

namespace orthant::mixture {
namespace {

class PurePoints {
 public:
  PurePoints(const Points& points, const Matrix& known)
      : points_(points),
        known_(known),
        trust_((points.weights / points.weights.maxCoeff()).cwiseSqrt()) {}

  /// Successive projection: each edge is the point furthest from the span of those before.
  Matrix pick() const {
    const Matrix& y = points_.directions;
    Matrix edges(points_.k(), points_.k());
    const Vector mean = points_.mean().normalized();
    Matrix rest = y - y * mean * mean.transpose();
    Matrix spanned(points_.k(), 0);
    for (Index i = 0; i < edges.cols(); ++i) {
      Index furthest = 0;
      rest.rowwise().norm().cwiseProduct(trust_).maxCoeff(&furthest);
      edges.col(i) = i < known_.cols() ? Vector(known_.col(i))
                                       : mean_of_best(rest * rest.row(furthest).transpose());
      if (i == 0) rest = y;
      const Vector axis =
          (edges.col(i) - spanned * (spanned.transpose() * edges.col(i))).normalized();
      rest -= rest * axis * axis.transpose();
      spanned.conservativeResize(Eigen::NoChange, i + 1);
      spanned.col(i) = axis;
    }
    return edges;
  }

  /// As in N-FINDR: each edge in turn moves to the points that make the cone largest.
  void sweep(Matrix& edges) const {
    for (Index i = known_.cols(); i < edges.cols(); ++i)
      edges.col(i) = mean_of_best(points_.directions * unmixing_of(edges).row(i).transpose());
  }

  /// Mean shift, from the rim of each cluster of pure points towards its centre.
  void shift(Matrix& edges, int steps) const {
    Vector first_masses(edges.cols());
    Matrix next = edges;
    for (int step = 0; step <= steps; ++step) {
      const Matrix unmixing = unmixing_of(next);
      const Matrix lacks = ((points_.directions * unmixing.transpose()).array() - 1).min(0);
      for (Index i = known_.cols(); i < edges.cols(); ++i) {
        const double width =
            std::min(widest_cluster, std::sqrt(points_.variance) * unmixing.row(i).norm());
        // In float32 the exponential is several times as fast.
        const Vector masses = (-(lacks.col(i) / width).array().square() / 2)
                                  .max(-80)
                                  .cast<float>()
                                  .exp()
                                  .cast<double>() *
                              points_.weights.array();
        if (step == 0) first_masses(i) = masses.sum();
        // An edge that leaves its cluster behind is following dark points, which lie anywhere.
        if (masses.sum() < first_masses(i) / 2) {
          next.col(i) = edges.col(i);
        } else {
          edges.col(i) = next.col(i);
          next.col(i) = (points_.directions.transpose() * masses).normalized();
        }
      }
    }
  }

 private:
  Vector mean_of_best(const Vector& merits) const {
    const Vector scores = merits.cwiseProduct(trust_);
    const auto count = static_cast<Index>(pure_share * static_cast<double>(scores.size()));
    const double least =
        order_statistic(to_list(scores), scores.size() - std::max<Index>(1, count / points_.k()));
    return (points_.directions.transpose() *
            (scores.array() >= least).select(points_.weights, 0).matrix())
        .normalized();
  }

  const Points& points_;
  const Matrix& known_;
  Vector trust_;
};

/// Minus the log-likelihood of exponential amounts s = W y whose lower edges noise has blurred:
/// -log |det W| + sum over i of <|s_i|> + <min(s_i, 0)^2> / (2 variance |W_i|^2).
class SmallestCone : public optimize::Problem {
 public:
  SmallestCone(const Points& points, const Matrix& start)
      : points_(points), current_(unmixing_of(start)) {
    const Vector sizes = (current_ * points.directions.transpose()).cwiseAbs() * points.weights;
    current_ = sizes.cwiseInverse().asDiagonal() * current_;
  }

  /// A step E leads to (I + E) W.
  optimize::Evaluation try_step(const Vector& step) override {
    const Index k = points_.k();
    trial_ = step.size() == 0 ? current_ : current_ + unflatten(step, k, k) * current_;
    const Matrix amounts = points_.directions * trial_.transpose();
    const Matrix noise = points_.variance * trial_ * trial_.transpose();
    const Vector stiffness = noise.diagonal().cwiseInverse();
    const Matrix below = amounts.cwiseMin(0);
    const Vector penalties =
        (below.cwiseAbs2().transpose() * points_.weights).cwiseProduct(stiffness);
    const Matrix slopes =
        points_.weights.asDiagonal() * (amounts.cwiseSign() + below * stiffness.asDiagonal());
    const Matrix gradient = slopes.transpose() * amounts - Matrix::Identity(k, k) -
                            penalties.cwiseProduct(stiffness).asDiagonal() * noise;
    return {(amounts.cwiseAbs().transpose() * points_.weights).sum() + penalties.sum() / 2 -
                linalg::log_abs_determinant(trial_),
            flatten(gradient)};
  }
  void accept() override { current_ = trial_; }
  Vector precondition(const Vector& gradient) const override { return gradient; }
  double boldness(const Vector& step) const override { return 2 * step.norm(); }
  double distance(const Vector& /*step*/, const Vector& gradient) const override {
    return gradient.cwiseAbs().maxCoeff();
  }
  Matrix unmixing() const override { return current_; }
  void state(Archive& archive) override { archive(current_); }

 private:
  const Points& points_;
  Matrix current_;
  Matrix trial_;
};

}  // namespace

Matrix unmixing_of(const Matrix& edges) {
  constexpr double ridge = 1e-12;
  Matrix gram = edges.transpose() * edges;
  gram.diagonal().array() += ridge;
  return linalg::solve(gram, edges.transpose());
}

Matrix inner_cone(const Points& points, const Matrix& known) {
  // Both settle in fewer.
  constexpr int sweeps = 3;
  constexpr int shifts = 12;
  const PurePoints pure(points, known);
  Matrix edges = pure.pick();
  for (int sweep = 0; sweep < sweeps; ++sweep) pure.sweep(edges);
  pure.shift(edges, shifts);
  return edges;
}

Matrix outer_cone(const Points& points, const Matrix& start, const samples::Samples& samples) {
  constexpr Index most_iterations = 200;
  SmallestCone problem(points, start);
  // It makes no pass, so it belongs in no history, budget or checkpoint.
  const Options plain;
  Summary unrecorded;
  optimize::Monitor monitor(plain, unrecorded, samples);
  minimize(problem, {1 / std::sqrt(static_cast<double>(trial_points)), 0, most_iterations},
           monitor);
  return linalg::inverse(problem.unmixing()).colwise().normalized();
}

}  // namespace orthant::mixture
