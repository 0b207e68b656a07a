#include "pipeline/model.hpp"

#include <fmt/format.h>

#include <cmath>
#include <orthant/error.hpp>

#include "noisy/e_step.hpp"
#include "noisy/noise.hpp"
#include "samples/survey.hpp"

namespace orthant::pipeline {

namespace {

/// Adds back the mean that `centred_reduction` took from matrix (x - offset).
kernels::AffineMap recentring(const Model& model, const Matrix& matrix) {
  return samples::affine_map(Matrix::Identity(matrix.rows(), matrix.rows()),
                             matrix * (to_vector(model.mean) - to_vector(model.offset)));
}

/// A noisy model over its used channels, where its noise is white.
struct WhiteModel {
  Matrix to_white;  ///< used x channels
  Matrix mixing;    ///< For sources of unit variance.
  double log_determinant = 0;
  /// Takes x - offset to the stored samples, which are the E-step's start m0.
  Matrix filter;
  kernels::PosteriorMoments readout;

  explicit WhiteModel(const Model& model) {
    const std::vector<Index> used = indices_of(model.channels_used);
    Matrix covariance = to_matrix(model.noisy->noise_covariance);
    const bool is_full = covariance.cols() > 1;
    if (!is_full) covariance = Matrix(covariance.col(0).asDiagonal());
    // In each channel's own units, so that those do not matter.
    const Vector units = to_vector(model.deviation)(used).cwiseInverse();
    const noisy::Noise noise(is_full ? NoiseModel::full : NoiseModel::diagonal,
                             units.asDiagonal() * covariance(used, used) * units.asDiagonal(), 0);
    to_white.setZero(std::ssize(used), model.mixing.rows);
    to_white(Eigen::indexing::all, used) = noise.inverse_root() * units.asDiagonal();
    log_determinant = noise.log_determinant() - 2 * units.array().log().sum();

    std::vector<noisy::Prior> priors;
    std::vector<double> precisions;
    for (const SourcePrior& prior : model.noisy->priors) {
      priors.push_back(noisy::restore_prior(prior));
      precisions.push_back(prior.precision);
      readout.scales.push_back(prior.scale);
    }
    mixing = to_white * to_matrix(model.mixing) * to_vector(readout.scales).asDiagonal();
    readout.posterior =
        noisy::make_posterior(mixing, priors, {model.noisy->e_step, to_vector(precisions)},
                              samples::linear_map(to_white));
    filter = to_matrix(readout.posterior.start.matrix);
    readout.posterior.start = recentring(model, filter);
  }
};

}  // namespace

samples::Reduction centred_reduction(kernels::Scaling scaling, const Matrix& matrix,
                                     const Vector& mean, const Vector& deviation) {
  const Vector scale = to_vector(scaling.scale);
  const Vector unscale = scale.unaryExpr([](double s) { return s == 0 ? 0 : 1 / s; });
  const Vector centre = mean - to_vector(scaling.shift);
  const Vector spread =
      (deviation.cwiseProduct(scale).cwiseAbs2() + centre.cwiseProduct(scale).cwiseAbs2())
          .cwiseSqrt();
  return {std::move(scaling), samples::affine_map(matrix * unscale.asDiagonal(), -matrix * centre),
          to_list(spread)};
}

Application prepare_application(const Model& model, const samples::Source& source) {
  if (source.channels() != model.mixing.rows)
    throw InputError(fmt::format("{}: has {} channels, and the model {}; check --channel-axis",
                                 source.name(), source.channels(), model.mixing.rows));
  kernels::Scaling scaling{model.mean, {}};
  for (Index j = 0; j < source.channels(); ++j)
    scaling.scale.push_back(model.channels_used[j] != 0 ? 1 / model.deviation[j] : 0);
  const auto reduction_by = [&](const Matrix& matrix) {
    return centred_reduction(scaling, matrix, to_vector(model.mean), to_vector(model.deviation));
  };
  if (!model.noisy) {
    const Matrix unmixing = to_matrix(model.unmixing);
    return {reduction_by(unmixing), recentring(model, unmixing)};
  }
  const WhiteModel white(model);
  return {reduction_by(white.filter), white.readout};
}

double log_likelihood(const samples::Team& team, const Model& model, const samples::Source& source,
                      Precision precision) {
  const Application application =
      team.comm.on_root([&] { return prepare_application(model, source); });
  const kernels::Posterior& posterior =
      std::get<kernels::PosteriorMoments>(application.readout).posterior;
  const samples::Survey survey = samples::survey_with(team, source, application.reduction.scaling);
  const std::vector<double> sums = samples::sum_source(
      team, source, application.reduction, precision, kernels::PosteriorSums{posterior});
  if (survey.valid_samples == 0) return std::nan("");
  return team.comm.on_root([&] {
    const WhiteModel white(model);
    const Matrix from_scaled = white.to_white * to_vector(model.deviation).asDiagonal();
    const Vector mean = white.to_white * (survey.mean() - to_vector(model.offset));
    const Matrix half = from_scaled * survey.moments.covariance;
    const Matrix second_moment = half * from_scaled.transpose() + mean * mean.transpose();
    // Only the likelihood is read, which does not depend on the map.
    const auto no_map = samples::linear_map(Matrix::Zero(white.mixing.rows(), white.mixing.cols()));
    return noisy::read_expectations({sums, survey.valid_samples}, posterior, white.mixing, no_map,
                                    second_moment)
               .log_likelihood -
           white.log_determinant / 2;
  });
}

}  // namespace orthant::pipeline
