#include "ica/fastica.hpp"

#include <limits>

#include "linalg/dense.hpp"

namespace orthant::ica {
namespace {

/// The iteration, in coordinates that are white on the very samples that it runs on: under heavy
/// tails a subset of white samples is far from white.
class FixedPoint {
 public:
  FixedPoint(const samples::Population& population, const Matrix& whitening, Matrix rotation)
      : samples_(population.samples),
        basis_{whitening, -whitening * population.moments.mean},
        rotation_(std::move(rotation)) {
    const Matrix ridge = 1e-10 * Matrix::Identity(basis_.size(), basis_.size());
    correction_ = linalg::symmetric_power(basis_.covariance(population.moments) + ridge, -0.5);
  }

  /// Takes one step, and returns the sine of the largest angle that a row turned by.
  double step(double stride = 1) {
    const Index k = basis_.size();
    samples::Averages averages =
        samples_.average(kernels::TanhSums{basis_.mixed(rotation_ * correction_).map()});
    // w <- <g z> - <g'> w, in the outputs' own coordinates; g' = 1 - g^2.
    Matrix update = averages.matrix(k, k);
    update.diagonal().array() -= 1 - averages.vector(k).array();
    constexpr double gaussian_log_cosh = 0.374567207;
    contrast_ = (averages.vector(k).array() - gaussian_log_cosh).abs().sum();
    const Vector signs = update.diagonal().unaryExpr([](double x) { return x < 0 ? -1.0 : 1.0; });
    update = orthonormal(signs.asDiagonal() * update);
    const Matrix identity = Matrix::Identity(k, k);
    rotation_ =
        (stride < 1 ? orthonormal(identity + stride * (update - identity)) : update) * rotation_;
    update.diagonal().setZero();
    return update.rowwise().norm().maxCoeff();
  }

  double contrast() const { return contrast_; }
  friend void fields(auto& archive, FixedPoint& point) { archive(point.rotation_); }
  /// Of the coordinates that were given.
  Matrix rotation() const { return orthonormal((rotation_ * correction_).rowwise().normalized()); }

 private:
  /// The polar factor: by an eigensystem, which is the faster way, unless that loses digits.
  static Matrix orthonormal(const Matrix& matrix) {
    const Matrix result = linalg::symmetric_power(matrix * matrix.transpose(), -0.5) * matrix;
    const bool is_sound = (result.rowwise().squaredNorm().array() - 1).abs().maxCoeff() < 1e-13;
    return is_sound ? result : linalg::polar_factor(matrix);
  }

  const samples::Samples& samples_;
  samples::Outputs basis_;
  Matrix correction_;
  Matrix rotation_;
  double contrast_ = 0;
};

}  // namespace

samples::Population start_population(const samples::Samples& all, Index k) {
  const samples::Samples subset = all.subset(start_samples(k));
  return {subset, subset.moments()};
}

Matrix rough_rotation(const samples::Population& population, const Matrix& whitening,
                      Matrix rotation) {
  FixedPoint iteration(population, whitening, std::move(rotation));
  for (int count = 0; count < 60; ++count)
    if (iteration.step() < 0.06) break;
  return iteration.rotation();
}

optimize::Outcome fastica(const samples::Population& population, Matrix& rotation, double tolerance,
                          optimize::Monitor& monitor) {
  FixedPoint iteration(population, Matrix::Identity(rotation.rows(), rotation.rows()), rotation);
  monitor.begin_stage("FastICA, " + population.samples.description());
  double least_turn = std::numeric_limits<double>::infinity();
  // The full step can circle a fixed point for ever, so shorten it when it stops gaining.
  double stride = 1;
  int idle = 0;
  int tiny = 0;
  const auto iterate = [&]() -> std::optional<optimize::Outcome> {
    const bool may_go_on = monitor.start_iteration();
    const double turn = iteration.step(stride);
    const double objective = -iteration.contrast();
    monitor.record({objective, turn, tolerance, [&] { return iteration.rotation(); }});
    idle = turn < least_turn ? 0 : idle + 1;
    least_turn = std::min(least_turn, turn);
    if (idle >= 30) stride = 0.5;
    if (turn <= tolerance) return {{Termination::converged, objective}};
    if (turn < 30 * population.samples.epsilon() && ++tiny > 10)
      return {{Termination::stalled, objective}};
    if (!may_go_on) return {{Termination::iteration_limit, objective}};
    return std::nullopt;
  };
  const optimize::Outcome outcome = monitor.run(
      {[&](parallel::Archive& archive) { archive(iteration, least_turn, stride, idle, tiny); },
       [&] { return iteration.rotation(); }, iterate});
  rotation = iteration.rotation();
  return outcome;
}

}  // namespace orthant::ica
