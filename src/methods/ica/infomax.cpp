#include "methods/ica/infomax.hpp"

#include "linalg/dense.hpp"

namespace orthant::ica {

/// An output so near Gaussian that it keeps changing sides is at last left as it is.
constexpr int most_changes = 8;

/// A leaning; that of a Laplace source is 0.09.
constexpr double nearly_gaussian = 0.06;

InfomaxProblem::InfomaxProblem(const samples::Population& population, Matrix unmixing)
    : population_(population),
      signs_(Vector::Ones(unmixing.rows())),
      changes_(unmixing.rows()),
      current_{std::move(unmixing)} {}

optimize::Evaluation InfomaxProblem::try_step(const Vector& step) {
  const Index k = signs_.size();
  trial_.unmixing = current_.unmixing;
  if (step.size() > 0) trial_.unmixing += unflatten(step, k, k) * current_.unmixing;
  const AffineMap outputs{trial_.unmixing, -trial_.unmixing * population_.moments.mean};
  samples::Averages averages = population_.samples.average(kernels::TanhSums{outputs});
  trial_.cross = averages.matrix(k, k);
  trial_.slopes = 1 - averages.vector(k).array();
  trial_.log_cosh = averages.vector(k);
  trial_.covariance = outputs.covariance(population_.moments);
  return evaluate(trial_);
}

optimize::Evaluation InfomaxProblem::evaluate(const Point& point) const {
  const Index k = signs_.size();
  // The logarithms of the integrals of exp(-y^2 / 2) / cosh y and of exp(-y^2 / 2) cosh y.
  const double normalizers =
      signs_.unaryExpr([](double s) { return s > 0 ? 0.6195405 : 1.4189385; }).sum();
  return {normalizers + point.covariance.trace() / 2 + signs_.dot(point.log_cosh) -
              linalg::log_abs_determinant(point.unmixing.leftCols(k)),
          flatten(signs_.asDiagonal() * point.cross + point.covariance - Matrix::Identity(k, k)),
          2 * population_.samples.epsilon() * point.log_cosh.sum()};
}

std::optional<optimize::Evaluation> InfomaxProblem::adapt() {
  const Vector leaning = leanings();
  bool changed = false;
  for (Index i = 0; i < signs_.size(); ++i) {
    if (leaning(i) * signs_(i) >= 0 || changes_[i] == most_changes) continue;
    signs_(i) = -signs_(i);
    ++changes_[i];
    changed = true;
  }
  return changed ? std::optional(evaluate(current_)) : std::nullopt;
}

Vector InfomaxProblem::leanings() const {
  return current_.slopes.cwiseProduct(current_.covariance.diagonal()) - current_.cross.diagonal();
}

bool InfomaxProblem::force_sub_gaussian(Index count) {
  Vector leaning = leanings();
  bool any = false;
  for (Index weakest = 0; count > 0 && leaning.minCoeff(&weakest) < nearly_gaussian; --count) {
    any = any || leaning(weakest) > 0;
    if (leaning(weakest) > 0) current_.unmixing.row(weakest) *= 1.7;  // the wider density's scale
    signs_(weakest) = -1;
    changes_[weakest] = most_changes;
    leaning(weakest) = 1;
  }
  return any;
}

Vector InfomaxProblem::precondition(const Vector& gradient) const {
  // For independent outputs the Hessian has only the 2 x 2 blocks [h_ij 1; 1 h_ji].
  constexpr double least_curvature = 0.01;
  const Index k = signs_.size();
  const Matrix g = unflatten(gradient, k, k);
  const Vector slopes = 1 + signs_.cwiseProduct(current_.slopes).array();
  Matrix step(k, k);
  for (Index i = 0; i < k; ++i) {
    step(i, i) =
        g(i, i) / (1 + current_.covariance(i, i) * (1 + 0.3 * signs_(i) * current_.slopes(i)));
    for (Index j = 0; j < i; ++j) {
      double a = slopes(i) * current_.covariance(j, j);
      double b = slopes(j) * current_.covariance(i, i);
      const double lift = std::max(least_curvature - (a + b - std::hypot(a - b, 2)) / 2, 0.0);
      a += lift;
      b += lift;
      step(i, j) = (b * g(i, j) - g(j, i)) / (a * b - 1);
      step(j, i) = (a * g(j, i) - g(i, j)) / (a * b - 1);
    }
  }
  return flatten(step);
}

double InfomaxProblem::boldness(const Vector& step) const {
  return linalg::spectral_norm(unflatten(step, signs_.size(), signs_.size())) / 0.5;
}

}  // namespace orthant::ica
