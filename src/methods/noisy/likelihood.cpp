#include "methods/noisy/likelihood.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/dense.hpp"

namespace orthant::noisy {
namespace {

Matrix padded(const Matrix& matrix, Index rows, Index columns) {
  Matrix result = Matrix::Zero(rows, columns);
  result.topLeftCorner(matrix.rows(), matrix.cols()) = matrix;
  return result;
}

/// The divergence of A's posterior from its prior, over d rows.
double divergence(const Relevance& relevance, const Matrix& mixing, double d) {
  const Vector power =
      mixing.colwise().squaredNorm().transpose() + d * relevance.row_covariance.diagonal();
  const double log_ratio =
      relevance.alpha.array().log().sum() + linalg::log_abs_determinant(relevance.row_covariance);
  return (relevance.alpha.dot(power) - d * (static_cast<double>(mixing.cols()) + log_ratio)) / 2;
}

/// Minimises the M-step's quadratic column by column.
Matrix constrained_m_step(const Constraints& constraints, const Matrix& start, const Matrix& pull,
                          const Matrix& moments, const Matrix& inverse_root) {
  Matrix mixing = start;
  for (int sweep = 0; sweep < 100; ++sweep) {
    for (Index j = 0; j < mixing.cols(); ++j) {
      Vector best =
          mixing.col(j) + (pull.col(j) - (mixing - start) * moments.col(j)) / moments(j, j);
      if (j < constraints.known_directions.cols()) {
        const Vector white = inverse_root * constraints.known_directions.col(j);
        best = constraints.known_directions.col(j) * white.dot(inverse_root * best) /
               white.squaredNorm();
      }
      mixing.col(j) = constraints.nearest(j, best);
    }
  }
  return mixing - start;
}

}  // namespace

Matrix Observations::for_stored(const Matrix& matrix) const {
  return padded(matrix, matrix.rows(), samples.rows());
}

void Observations::measure() {
  if (has_gaps()) return;
  const Moments moments = samples.moments();
  const Vector centre = moments.mean + mean;
  second_moment = moments.covariance + centre * centre.transpose();
}

Observations Observations::on(const samples::Samples& subset) const {
  Observations result = *this;
  result.samples = subset;
  if (subset.count() != samples.count()) result.measure();
  return result;
}

Observations Observations::subset(Index count) const {
  const Matrix ridge = 1e-9 * second_moment.trace() * Matrix::Identity(mean.size(), mean.size());
  const Matrix whitening = linalg::symmetric_power(second_moment + ridge, -0.5);
  for (const Index size : samples.ladder(count, 4)) {
    Observations part = on(samples.subset(size));
    const Matrix half = whitening * (part.second_moment + ridge);
    if (part.samples.is_all() || linalg::eigensystem(half * whitening).values.minCoeff() > 0.3)
      return part;
  }
  return *this;
}

Likelihood::Likelihood(const Observations& observations, Parameters start, Unknowns unknowns,
                       std::optional<Relevance> relevance)
    : observations_(observations),
      unknowns_(std::move(unknowns)),
      relevance_(std::move(relevance)) {
  current_.parameters = std::move(start);
}

Matrix Likelihood::mixing_part(const Vector& step) const {
  const Matrix& mixing = parameters().mixing;
  if (!unknowns_.mixing) return Matrix::Zero(mixing.rows(), mixing.cols());
  return unflatten(step, mixing.rows(), mixing.cols());
}

std::vector<Vector> Likelihood::prior_parts(const Vector& step) const {
  std::vector<Vector> parts;
  Index next = mixing_size() + noise_size();
  for (const Prior& prior : parameters().priors) {
    parts.emplace_back(step.segment(next, kernels::parameter_count(prior)));
    next += parts.back().size();
  }
  return parts;
}

Vector Likelihood::join(const Matrix& mixing, const Vector& noise,
                        const std::vector<Vector>& priors) const {
  std::vector<double> all(mixing.data(), mixing.data() + mixing_size());
  all.insert(all.end(), noise.data(), noise.data() + noise_size());
  for (const Vector& part : priors) all.insert(all.end(), part.begin(), part.end());
  return to_vector(all);
}

Parameters Likelihood::moved(const Vector& step) const {
  Parameters result = parameters();
  if (step.size() == 0) return result;
  result.mixing = unknowns_.constraints.nearest(result.mixing + mixing_part(step));
  if (unknowns_.noise) result.noise = result.noise.moved(step.segment(mixing_size(), noise_size()));
  const std::vector<Vector> parts = prior_parts(step);
  for (std::size_t i = 0; i < parts.size(); ++i)
    if (parts[i].size() > 0)
      move_mixture(std::get<kernels::MixturePrior>(result.priors[i]), parts[i]);
  return result;
}

double Likelihood::evaluate(Point& point) const {
  const auto& [mixing, noise, priors, approximation] = point.parameters;
  const Index d = mixing.rows();
  const Index k = mixing.cols();
  const double variance = noise.covariance()(0, 0);  // where it is isotropic
  const auto unseen = static_cast<double>(observations_.unseen);
  const auto count = static_cast<double>(observations_.samples.count());
  // Uncertainty in A acts on the sources like k more sensors that read zero.
  const Index rows = relevance_ ? d + k : d;
  Matrix white = padded(noise.inverse_root() * mixing, rows, k);
  if (relevance_)
    white.bottomRows(k) = linalg::symmetric_power(
        relevance_->row_covariance * (static_cast<double>(d) + unseen) / variance, 0.5);
  const Matrix to_white = padded(noise.inverse_root(), rows, d);
  const AffineMap map = AffineMap{to_white, to_white * observations_.mean};
  const Matrix half = to_white * observations_.second_moment;

  const kernels::PosteriorSums request{
      make_posterior(white, priors, approximation, map, observations_.has_gaps())};
  Expectations& expected = point.expected;
  expected = read_expectations(observations_.samples.average(request), request.posterior, white,
                               map, half * to_white.transpose());
  const Matrix& spread = expected.spread;
  const Matrix noise_gradient =
      (expected.residuals + spread * white.transpose() - Matrix(expected.presence.asDiagonal())) /
      2;
  point.mixing_gradient = noise.inverse_root() * (expected.residual_by_mean - spread).topRows(d);
  point.noise_gradient = noise_gradient.topLeftCorner(d, d);
  point.unseen_gradient = (observations_.unseen_variance / variance - unseen) / 2;
  double value =
      expected.log_likelihood - noise.log_determinant() / 2 -
      (unseen * std::log(two_pi * variance) + observations_.unseen_variance / variance) / 2;
  // A missing value has no noise.
  value += (1 - expected.presence.head(d).array())
               .matrix()
               .dot(Vector(noise.covariance().diagonal().array().log())) /
           2;
  if (relevance_) {
    point.mixing_gradient -= mixing * relevance_->alpha.asDiagonal() / count;
    point.unseen_gradient += noise_gradient.diagonal().tail(k).sum() + static_cast<double>(k) / 2;
    value += static_cast<double>(k) * std::log(two_pi) / 2 -
             divergence(*relevance_, mixing, static_cast<double>(d) + unseen) / count;
    expected.residuals.conservativeResize(d, d);
    expected.residual_by_mean.conservativeResize(d, k);
  }
  const double restraint = unknowns_.prior_restraint / count;
  for (std::size_t i = 0; i < priors.size(); ++i) {
    if (!is_learned(priors[i])) continue;
    const Vector strain = strain_of(std::get<kernels::MixturePrior>(priors[i]));
    value -= restraint * strain.squaredNorm() / 2;
    expected.prior_scores[i] -= restraint * strain;
    expected.prior_information[i].diagonal().array() += restraint;
  }
  return value;
}

optimize::Evaluation Likelihood::try_step(const Vector& step) {
  trial_.parameters = moved(step);
  const double value = evaluate(trial_);
  const Expectations& expected = trial_.expected;
  trial_.freedom = Freedom(unknowns_.constraints, trial_.parameters.mixing, trial_.mixing_gradient);
  const Vector gradient =
      join(trial_.freedom.allowed_part(trial_.mixing_gradient),
           trial_.parameters.noise.gradient(trial_.noise_gradient, trial_.unseen_gradient),
           expected.prior_scores);
  // Linear response has no objective, and clipped per-sample EP's is not quite its gradient's:
  // with a large noise figure the line search goes by slopes alone.
  const EStep kind = trial_.parameters.approximation.kind;
  const double doubt = kind == EStep::linear_response ? 1 : kind == EStep::per_sample_ep ? 1e-3 : 0;
  return {gradient.allFinite() ? -value : std::numeric_limits<double>::infinity(), -gradient,
          observations_.samples.epsilon() * expected.magnitude + 0.1 * expected.unconverged +
              doubt + retuning_shift_ + 1e-13 * std::abs(value)};
}

void Likelihood::accept() {
  current_ = trial_;
  const auto& [mixing, noise, priors, approximation] = current_.parameters;
  const Expectations& expected = current_.expected;
  Matrix residuals = (expected.residuals + expected.residuals.transpose()) / 2;
  // Beyond a hard edge, squared scores overstate the curvature by far; use the curvature itself.
  if (std::all_of(priors.begin(), priors.end(), has_hard_edge) &&
      approximation.kind == EStep::shared_ep && !relevance_)
    residuals -= current_.noise_gradient + current_.noise_gradient.transpose();
  if (unknowns_.mixing) {
    fisher_ = MixingFisher(noise.inverse_root() * mixing, expected, residuals);
    for (int round = 0; unknowns_.constraints.positive && round < 5; ++round)
      if (!current_.freedom.hold_against(solve_mixing(current_.mixing_gradient))) break;
  }
  if (unknowns_.noise)
    noise_solver_ = noise.inverse_information(
        residuals, noise.gradient(current_.noise_gradient, current_.unseen_gradient),
        observations_.unseen);
  retune();
  prior_solvers_.clear();
  for (std::size_t i = 0; i < priors.size(); ++i) {
    // A mixture has flat directions. Damping by the gradient keeps steps along them bounded.
    Matrix information = expected.prior_information[i];
    information.diagonal().array() += 0.5 * expected.prior_scores[i].norm() + 1e-6;
    prior_solvers_.push_back(information.size() > 0 ? linalg::inverse(information) : Matrix());
  }
}

/// Shared EP is accurate only while its precisions match the tilted variances, and a search would
/// exploit its error. The objective depends on them, so they move only once they are well off.
void Likelihood::retune() {
  Approximation& approximation = current_.parameters.approximation;
  retuning_shift_ = 0;
  if (approximation.kind != EStep::shared_ep) return;
  const Vector matched =
      current_.expected.matching_precisions.cwiseMax(0.1).cwiseMin(largest_precision);
  const Eigen::ArrayXd change = (matched.array() / approximation.precisions.array()).log();
  if (!(change.abs().maxCoeff() > 0.2)) return;
  approximation.precisions = matched;
  retuning_shift_ =
      0.1 * (change * current_.expected.site_strengths.array().abs().min(1)).square().sum() + 1e-4;
}

Matrix Likelihood::solve_mixing(const Matrix& gradient) const {
  const Matrix& root = parameters().noise.root();
  return current_.freedom.solve(
      [&](const Matrix& force) -> Matrix { return root * fisher_.solve(root * force); }, gradient);
}

Vector Likelihood::precondition(const Vector& gradient) const {
  std::vector<Vector> priors = prior_parts(gradient);
  for (std::size_t i = 0; i < priors.size(); ++i)
    if (priors[i].size() > 0) priors[i] = prior_solvers_[i] * priors[i];
  return join(unknowns_.mixing ? solve_mixing(mixing_part(gradient)) : Matrix(),
              unknowns_.noise ? parameters().noise.solve(
                                    noise_solver_, gradient.segment(mixing_size(), noise_size()))
                              : Vector(),
              priors);
}

double Likelihood::boldness(const Vector& step) const {
  // A may change by half, measured against the data's own spread in each direction.
  const Matrix& mixing = parameters().mixing;
  const Matrix spread = mixing * mixing.transpose() + parameters().noise.covariance();
  const Matrix change = mixing_part(step);
  const double turn = linalg::spectral_norm(change.transpose() * linalg::solve(spread, change));
  const Vector rest = step.tail(step.size() - mixing_size());
  return std::max(2 * std::sqrt(turn), rest.size() > 0 ? rest.cwiseAbs().maxCoeff() : 0);
}

void Likelihood::confine(Vector& step) const {
  if (!unknowns_.mixing || !unknowns_.constraints.any()) return;
  const Matrix& mixing = parameters().mixing;
  step.head(mixing_size()) = flatten(
      unknowns_.constraints.nearest(mixing + current_.freedom.allowed_part(mixing_part(step))) -
      mixing);
}

Matrix Likelihood::unmixing() const { return linalg::pseudo_inverse(parameters().mixing); }

void Likelihood::state(Archive& archive) {
  archive(current_.parameters, current_.expected, current_.mixing_gradient, current_.noise_gradient,
          current_.unseen_gradient, current_.freedom, retuning_shift_, fisher_, noise_solver_,
          prior_solvers_);
}

Vector Likelihood::em_step() const {
  const auto& [mixing, noise, priors, approximation] = current_.parameters;
  const Expectations& expected = current_.expected;
  const Index d = mixing.rows();
  // A <- <u s'> <s s'>^-1, written as a change so that it keeps its digits at low noise.
  Matrix moments = expected.means + expected.covariance;
  if (relevance_)
    moments.diagonal() += relevance_->alpha * noise.covariance()(0, 0) /
                          static_cast<double>(observations_.samples.count());
  const Matrix pull = noise.covariance() * current_.mixing_gradient;
  Matrix change = Matrix::Zero(d, mixing.cols());
  if (unknowns_.mixing)
    change =
        unknowns_.constraints.any()
            ? constrained_m_step(unknowns_.constraints, mixing, pull, moments, noise.inverse_root())
            : Matrix(linalg::solve(moments, pull.transpose()).transpose());

  // The expected outer product of the residuals after that change, where the noise is white.
  const Matrix white_change = noise.inverse_root() * change;
  const Matrix gain =
      (noise.inverse_root() * pull - white_change * moments / 2) * white_change.transpose();
  Matrix residuals = Matrix::Identity(d, d) + 2 * current_.noise_gradient - gain - gain.transpose();
  if (noise.model() == NoiseModel::isotropic) {
    const auto unseen = static_cast<double>(observations_.unseen);
    residuals = Matrix::Constant(1, 1,
                                 (residuals.trace() + 2 * current_.unseen_gradient + unseen) /
                                     (static_cast<double>(d) + unseen));
  }
  std::vector<Vector> prior_steps = expected.prior_scores;
  for (std::size_t i = 0; i < priors.size(); ++i)
    if (prior_steps[i].size() > 0)
      prior_steps[i] = mixture_em_step(std::get<kernels::MixturePrior>(priors[i]), prior_steps[i]);
  return join(change, noise.step_to(residuals), prior_steps);
}

}  // namespace orthant::noisy
