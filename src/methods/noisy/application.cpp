#include <cmath>

#include "methods/noisy/e_step.hpp"
#include "methods/noisy/noise.hpp"
#include "methods/noisy/separator.hpp"
#include "prepare/gaps.hpp"

namespace orthant::noisy {
namespace {

bool has_full_noise(const Model& model) { return model.noisy->noise_covariance.columns > 1; }

/// The model where its noise is white: u = W (x - offset). W is zero for unused channels, and is a
/// matrix only if the noise is full.
class WhiteModel {
 public:
  explicit WhiteModel(const Model& model) : model_(model), used_(indices_of(model.channels_used)) {
    whiten_noise();
    for (const SourcePrior& prior : model.noisy->priors) {
      priors_.push_back(restore_prior(prior));
      precisions_.push_back(prior.precision);
      scales_.push_back(prior.scale);
    }
    mixing_ = to_white(to_matrix(model.mixing)) * to_vector(scales_).asDiagonal();
  }

  /// The samples are stored as the E-step's start m0.
  methods::Application complete() const {
    kernels::Posterior posterior =
        make_posterior(mixing_, priors_, {model_.noisy->e_step, to_vector(precisions_)});
    const Matrix filter = through_white(posterior.start.matrix);
    posterior.start = methods::recentring(model_, filter);
    return {
        {methods::scaling_of(model_), filter, to_vector(model_.mean), to_vector(model_.deviation)},
        kernels::PosteriorMoments{std::move(posterior), scales_}};
  }

  /// The samples are stored at unit variance, as the noise may be far smaller, and with their
  /// flags.
  methods::Application with_gaps() const {
    const Index d = gains_.size();
    kernels::Scaling scaling = methods::scaling_of(model_);
    scaling.shift.resize(2 * d, 0);
    scaling.scale.resize(2 * d, 1);
    kernels::Posterior posterior =
        make_posterior(mixing_, priors_, {EStep::per_sample_ep, to_vector(precisions_)});
    Matrix on_all_channels = Matrix::Zero(d, mixing_.cols());
    on_all_channels(used_, Eigen::indexing::all) = mixing_;
    allow_for_gaps(posterior, on_all_channels, gains_.cwiseProduct(to_vector(model_.deviation)),
                   gains_.cwiseProduct(to_vector(model_.mean) - to_vector(model_.offset)));
    return {samples::Projection(std::move(scaling)),
            kernels::PosteriorMoments{std::move(posterior), scales_}};
  }

  /// The Gaussian part of -2 log-likelihood, with the change of units: <u'u> - <m0' C^-1 m0> and
  /// the normalising terms.
  /// @param start The moments of m0.
  double misfit(const prepare::Survey& survey, const Moments& start) const {
    const Vector deviation = to_vector(model_.deviation);
    double power = to_white(survey.mean() - to_vector(model_.offset)).squaredNorm();
    if (has_full_noise(model_)) {
      power += AffineMap{full_ * deviation.asDiagonal(), {}}.covariance(survey.moments).trace();
    } else {
      power += gains_.cwiseProduct(deviation).cwiseAbs2().dot(survey.variances);
    }
    const Matrix precision =
        mixing_.transpose() * mixing_ + Matrix(to_vector(precisions_).asDiagonal());
    return power -
           precision.cwiseProduct(start.covariance + start.mean * start.mean.transpose()).sum() +
           static_cast<double>(used_.size()) * std::log(two_pi) + log_determinant_;
  }

  /// With gaps, what the change of units adds to the log-likelihood.
  double log_gain(const Vector& presence) const {
    return presence(used_).dot(Vector(gains_(used_).array().log()));
  }

 private:
  void whiten_noise() {
    const Matrix covariance = to_matrix(model_.noisy->noise_covariance);
    // In each channel's own units, so that those do not matter.
    const Vector units = to_vector(model_.deviation)(used_).cwiseInverse();
    if (has_full_noise(model_)) {
      const Noise noise(NoiseModel::full,
                        units.asDiagonal() * covariance(used_, used_) * units.asDiagonal(), 0);
      full_.setZero(std::ssize(used_), covariance.rows());
      full_(Eigen::indexing::all, used_) = noise.inverse_root() * units.asDiagonal();
      log_determinant_ = noise.log_determinant();
    } else {
      const Vector variances = units.cwiseProduct(covariance(used_, 0)).cwiseProduct(units);
      gains_.setZero(covariance.rows());
      gains_(used_) = variances.cwiseSqrt().cwiseInverse().cwiseProduct(units);
      log_determinant_ = variances.array().log().sum();
    }
    log_determinant_ -= 2 * units.array().log().sum();
  }

  /// W columns, with a row per used channel.
  Matrix to_white(const Matrix& columns) const {
    if (has_full_noise(model_)) return full_ * columns;
    return gains_(used_).asDiagonal() * columns(used_, Eigen::indexing::all);
  }

  /// rows W
  Matrix through_white(const Matrix& rows) const {
    if (has_full_noise(model_)) return rows * full_;
    Matrix product = Matrix::Zero(rows.rows(), gains_.size());
    product(Eigen::indexing::all, used_) = rows * gains_(used_).asDiagonal();
    return product;
  }

  const Model& model_;
  std::vector<Index> used_;
  Vector gains_;                ///< W's diagonal, or else
  Matrix full_;                 ///< W, used x channels.
  double log_determinant_ = 0;  ///< Of the noise.
  Matrix mixing_;               ///< For sources of unit variance.
  std::vector<Prior> priors_;
  std::vector<double> precisions_;
  std::vector<double> scales_;
};

/// Collective: one read, or two for many channels.
double log_likelihood_of(const samples::Team& team, const Model& model,
                         const methods::Application& application, const samples::Source& source,
                         const prepare::Survey& survey, Precision precision) {
  const kernels::Posterior& posterior =
      std::get<kernels::PosteriorMoments>(application.readout).posterior;
  const auto average = [&](const kernels::Request& request,
                           Precision working) -> samples::Averages {
    return {samples::sum_source(team, source, application.projection, working, request),
            survey.valid_samples};
  };
  const samples::Averages averages = average(kernels::PosteriorSums{posterior, false}, precision);
  if (application.stand_in)
    return team.comm.on_root([&] {
      return read_log_likelihood(averages, posterior, 0) +
             WhiteModel(model).log_gain(survey.mean().tail(model.mixing.rows));
    });
  // The two parts of the misfit cancel, so m0's moments are taken in float64.
  const AffineMap& map = application.projection.map;
  const Moments start =
      survey.is_wide
          ? samples::read_moments(average(kernels::MomentSums{posterior.start}, Precision::float64),
                                  map.outputs())
          : Moments{map.covariance(survey.moments),
                    map.mean(survey.moments) + posterior.start.bias};
  return team.comm.on_root([&] {
    return read_log_likelihood(averages, posterior, WhiteModel(model).misfit(survey, start));
  });
}

}  // namespace

methods::Application make_application(const samples::Team& team, const Model& model,
                                      const samples::Source& source,
                                      std::optional<Precision> likelihood_precision) {
  methods::Application application =
      team.comm.on_root([&] { return WhiteModel(model).complete(); });
  if (has_full_noise(model) && !likelihood_precision) return application;
  // Up to here, the channels' covariance is cheaper than another read.
  constexpr Index most_narrow_channels = 256;
  const bool is_wide =
      !has_full_noise(model) && (!likelihood_precision || source.channels() > most_narrow_channels);
  prepare::Survey survey =
      prepare::survey_with(team, source, application.projection.scaling, is_wide);
  if (survey.valid_samples + survey.masked_samples < source.share().total_samples &&
      !has_full_noise(model)) {
    application = team.comm.on_root([&] { return WhiteModel(model).with_gaps(); });
    std::vector<Index> unused;
    for (Index j = 0; j < source.channels(); ++j)
      if (model.channels_used[j] == 0) unused.push_back(j);
    application.stand_in = std::make_unique<prepare::GapSource>(source, model.mean, unused);
    if (likelihood_precision)
      survey =
          prepare::survey_with(team, *application.stand_in, application.projection.scaling, true);
  }
  if (likelihood_precision && survey.valid_samples > 0)
    application.log_likelihood = log_likelihood_of(
        team, model, application, application.to_read(source), survey, *likelihood_precision);
  return application;
}

}  // namespace orthant::noisy
