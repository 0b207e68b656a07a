#include "methods/noisy/space.hpp"

#include <fmt/format.h>

#include <numbers>
#include <orthant/error.hpp>

#include "linalg/dense.hpp"

namespace orthant::noisy {

NoiseModel noise_model_of(const Options& options) {
  const std::optional<Table>& known = options.noise_covariance;
  if (!known) return options.noise.value_or(NoiseModel::isotropic);
  if (known->rows == 1) return NoiseModel::isotropic;
  return known->columns == 1 ? NoiseModel::diagonal : NoiseModel::full;
}

bool needs_all_channels(const Options& options) {
  return noise_model_of(options) != NoiseModel::isotropic || options.positive_mixing ||
         options.fixed_columns;
}

Space::Space(const prepare::Frame& frame, const Options& options, Index most_sources, bool centred)
    : frame_(frame),
      options_(options),
      noise_model_(noise_model_of(options)),
      used_(indices_of(frame.span.used)),
      units_(frame.channels.deviation),
      offset_(frame.channels.mean) {
  const Index d = offset_.size();
  const Index used = std::ssize(used_);
  const bool is_isotropic = noise_model_ == NoiseModel::isotropic;
  if (is_isotropic) {
    const Vector weights = frame.channels.weights(used_);
    const double size =
        units_(used_).cwiseProduct(weights).stableNorm() / std::sqrt(static_cast<double>(used));
    units_(used_) = size * weights.cwiseInverse();
  }
  // A constant channel's value stays in the offset.
  if (!centred)
    for (Index j = 0; j < d; ++j)
      if (!frame.span.dewhitening.row(j).isZero(0)) offset_(j) = 0;

  const Vector inverse_units = units_(used_).cwiseInverse();
  const Vector mean = (frame.channels.mean - offset_)(used_).cwiseProduct(inverse_units);
  // <u u'> = root root', but for the unseen dimensions.
  Matrix root(used, frame.span.rank() + 1);
  root << inverse_units.asDiagonal() * frame.span.dewhitening(used_, Eigen::indexing::all), mean;

  const Index varying = options.noise_covariance ? used : frame.span.rank() + frame.span.unseen;
  const Index kept = std::min({varying, std::max<Index>(4 * most_sources, 32),
                               frame.span.unseen > 0 ? frame.span.rank() : used});
  Matrix basis;
  if (needs_all_channels(options) || frame.presence.size() > 0 || kept == used) {
    basis.setIdentity(used, used);
    second_moment_ = root * root.transpose();
  } else {
    // Directions in which the data does not vary at all say nothing of a learned noise.
    if (root.cols() < kept) root.conservativeResizeLike(Matrix::Zero(used, kept));
    const linalg::Svd parts = linalg::svd(root);
    basis = parts.left.leftCols(kept);
    second_moment_ = parts.values.head(kept).cwiseAbs2().asDiagonal();
    unseen_ = varying - kept;
    const double size = units_(used_[0]) * frame.channels.weights(used_[0]);
    unseen_variance_ = parts.values.tail(parts.values.size() - kept).squaredNorm() +
                       frame.span.unseen_variance / (size * size);
  }
  projection_.setZero(basis.cols(), d);
  projection_(Eigen::indexing::all, used_) = basis.transpose() * inverse_units.asDiagonal();
  inverse_.setZero(d, basis.cols());
  inverse_(used_, Eigen::indexing::all) = units_(used_).asDiagonal() * basis;
  // A repeated channel follows its twin.
  for (Index j = 0; j < d; ++j)
    if (frame.span.used[j] == 0)
      inverse_.row(j) = (frame.span.dewhitening.row(j) * frame.span.whitening * inverse_).eval();
}

Observations Space::observations(const samples::Samples& samples) const {
  return {samples, projection_ * (frame_.channels.mean - offset_), second_moment_, unseen_,
          unseen_variance_};
}

std::optional<Matrix> Space::known_noise() const {
  if (!options_.noise_covariance) return std::nullopt;
  Matrix given = to_matrix(*options_.noise_covariance);
  if (given.size() == 1) given = Vector::Constant(offset_.size(), given(0, 0)).eval();
  if (given.cols() > 1 &&
      (given.rows() != given.cols() || !given.isApprox(given.transpose(), 1e-6)))
    throw InputError("`noise_covariance`: a covariance matrix must be square and symmetric");
  const Matrix half = given.cols() == 1 ? Matrix(projection_ * given.col(0).asDiagonal())
                                        : Matrix(projection_ * given);
  Matrix noise = half * projection_.transpose();
  // The stored samples' own rounding is not far below this.
  if (!(linalg::eigensystem(noise).values.minCoeff() > 1e-12 * second_moment_.trace()))
    throw InputError(
        "`noise_covariance`: must be positive, and above 1e-12 of the data's variance; for data "
        "without noise, use another `method`");
  return noise;
}

Task Space::task(std::vector<Prior> priors, const std::optional<Table>& start) const {
  Task task{std::move(priors), noise_model_, known_noise(), std::nullopt, {}};
  if (start) task.start = projection_ * to_matrix(*start);
  task.constraints.positive = options_.positive_mixing;
  if (!options_.fixed_columns) return task;
  const Matrix known = projection_ * to_matrix(*options_.fixed_columns);
  if (known.cols() > std::ssize(task.priors))
    throw InputError(fmt::format("`fixed_columns` has {} columns; raise `sources` to at least that",
                                 known.cols()));
  if (known.colwise().norm().minCoeff() == 0)
    throw InputError("`fixed_columns`: a column is zero on every used channel; remove it");
  task.constraints.known_directions = known.colwise().normalized();
  return task;
}

Matrix Space::mixing(const Matrix& fitted) const { return inverse_ * fitted; }

Table Space::noise_covariance(const Noise& noise) const {
  if (noise_model_ == NoiseModel::full) {
    const Matrix half = inverse_ * noise.covariance();
    return to_table(half * inverse_.transpose());
  }
  Vector variances = Vector::Zero(offset_.size());
  for (Index i = 0; i < std::ssize(used_); ++i) {
    const Index own = noise_model_ == NoiseModel::isotropic ? 0 : i;
    variances(used_[i]) = noise.covariance()(own, own) * units_(used_[i]) * units_(used_[i]);
  }
  return to_table(variances);
}

double Space::log_likelihood(const Estimate& estimate) const {
  const auto flat = static_cast<double>(std::ssize(used_) - dimensions());
  return -estimate.outcome.objective -
         (units_(used_).array().log() * (frame_.presence.size() > 0
                                             ? Vector(frame_.presence(used_))
                                             : Vector::Ones(std::ssize(used_)))
                                            .array())
             .sum() -
         flat / 2 * std::log(2 * std::numbers::pi * estimate.parameters.noise.covariance()(0, 0));
}

}  // namespace orthant::noisy
