#include "pipeline/model.hpp"

#include <fmt/format.h>

#include <cmath>
#include <orthant/error.hpp>

#include "noisy/e_step.hpp"
#include "noisy/noise.hpp"
#include "samples/gaps.hpp"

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
  std::vector<noisy::Prior> priors;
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
  const Vector unscale = reciprocals(scale);
  const Vector centre = mean - to_vector(scaling.shift);
  const Vector spread =
      (deviation.cwiseProduct(scale).cwiseAbs2() + centre.cwiseProduct(scale).cwiseAbs2())
          .cwiseSqrt();
  return {std::move(scaling), samples::affine_map(matrix * unscale.asDiagonal(), -matrix * centre),
          to_list(spread)};
}

samples::Reduction reduction_with_gaps(kernels::Scaling scaling, const Matrix& matrix,
                                       const Vector& mean, const Vector& deviation,
                                       const std::vector<Index>& used) {
  const Index d = mean.size();
  const Index rows = matrix.rows();
  Matrix doubled = Matrix::Zero(2 * rows, 2 * d);
  doubled.topLeftCorner(rows, d) = matrix;
  for (Index i = 0; i < rows; ++i) doubled(rows + i, d + used[i]) = 1;
  return centred_reduction(std::move(scaling), doubled,
                           (Vector(2 * d) << mean, Vector::Zero(d)).finished(),
                           (Vector(2 * d) << deviation, Vector::Ones(d)).finished());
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

namespace {

/// Turns the application of a model with diagonal noise into one that integrates gaps out.
void allow_for_gaps(const Model& model, Application& application) {
  const WhiteModel white(model);
  const Index d = model.mixing.rows;
  kernels::Scaling scaling = application.reduction.scaling;
  scaling.shift.resize(2 * d, 0);
  scaling.scale.resize(2 * d, 1);
  const std::vector<Index> used = indices_of(model.channels_used);
  // Stored at unit variance, as the noise may be far smaller.
  const Vector deviation = to_vector(model.deviation);
  Matrix standardize = Matrix::Zero(std::ssize(used), d);
  standardize(Eigen::indexing::all, used) = deviation(used).cwiseInverse().asDiagonal();
  application.reduction =
      reduction_with_gaps(scaling, standardize, to_vector(model.mean), deviation, used);
  kernels::Posterior& posterior =
      std::get<kernels::PosteriorMoments>(application.readout).posterior;
  posterior = noisy::make_posterior(
      white.mixing, white.priors, {EStep::per_sample_ep, to_vector(posterior.precisions)},
      samples::affine_map(white.to_white(Eigen::indexing::all, used) * deviation(used).asDiagonal(),
                          white.to_white * (to_vector(model.mean) - to_vector(model.offset))),
      true);
}

double log_likelihood_from(const Model& model, const samples::Survey& survey,
                           const kernels::Posterior& posterior, const std::vector<double>& sums) {
  const WhiteModel white(model);
  const Index d = model.mixing.rows;
  const Matrix from_scaled = white.to_white * to_vector(model.deviation).asDiagonal();
  const Vector mean = white.to_white * (survey.mean().head(d) - to_vector(model.offset));
  const Matrix half = from_scaled * survey.moments.covariance.topLeftCorner(d, d);
  const Matrix second_moment = half * from_scaled.transpose() + mean * mean.transpose();
  // Only the likelihood is read, which does not depend on the map.
  const auto no_map = samples::linear_map(Matrix::Zero(white.mixing.rows(), 1));
  const noisy::Expectations expected = noisy::read_expectations(
      {sums, survey.valid_samples}, posterior, white.mixing, no_map, second_moment);
  if (posterior.mixing.rows == 0) return expected.log_likelihood - white.log_determinant / 2;
  return expected.log_likelihood +
         expected.presence.dot(Vector(white.to_white.rowwise().sum().array().log()));
}

}  // namespace

Applied apply_model(const samples::Team& team, const Model& model, const samples::Source& source) {
  Applied applied{team.comm.on_root([&] { return prepare_application(model, source); }), &source};
  if (!model.noisy) return applied;
  Application& application = applied.application;
  samples::Survey& survey =
      applied.survey.emplace(samples::survey_with(team, source, application.reduction.scaling));
  if (survey.valid_samples + survey.masked_samples < source.share().total_samples &&
      model.noisy->noise_covariance.columns == 1) {
    team.comm.on_root([&] { allow_for_gaps(model, application); });
    team.comm.broadcast(application);
    std::vector<Index> unused;
    for (Index j = 0; j < source.channels(); ++j)
      if (model.channels_used[j] == 0) unused.push_back(j);
    applied.with_gaps = std::make_unique<samples::GapSource>(source, model.mean, unused);
    applied.source = applied.with_gaps.get();
    survey = samples::survey_with(team, *applied.with_gaps, application.reduction.scaling);
  }
  return applied;
}

std::optional<double> log_likelihood(const samples::Team& team, const Model& model,
                                     const Applied& applied, Precision precision) {
  if (!applied.survey || applied.survey->valid_samples == 0) return std::nullopt;
  const Application& application = applied.application;
  const kernels::Posterior& posterior =
      std::get<kernels::PosteriorMoments>(application.readout).posterior;
  const std::vector<double> sums = samples::sum_source(
      team, *applied.source, application.reduction, precision, kernels::PosteriorSums{posterior});
  return team.comm.on_root(
      [&] { return log_likelihood_from(model, *applied.survey, posterior, sums); });
}

}  // namespace orthant::pipeline
