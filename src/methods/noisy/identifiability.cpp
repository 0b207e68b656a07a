#include "methods/noisy/identifiability.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <orthant/error.hpp>

#include "linalg/dense.hpp"

namespace orthant::noisy {
namespace {

std::vector<Index> free_gaussians(const Task& task, const std::vector<Prior>& priors) {
  std::vector<Index> found;
  for (Index i = task.constraints.known_directions.cols(); i < std::ssize(priors); ++i)
    if (is_gaussian(priors[i])) found.push_back(i);
  return found;
}

}  // namespace

void require_identifiable(const Task& task, Index channels) {
  const Index gaussians = std::ssize(free_gaussians(task, task.priors));
  if (task.known_noise || gaussians == 0) return;
  if (task.noise_model == NoiseModel::full)
    throw InputError(
        "`noise` full cannot be told from a Gaussian source, as both only add covariance; use "
        "`noise` diagonal, fix the noise with `noise_covariance`, or choose another prior");
  // The covariance must have as many entries as the model has unknowns (Ledermann's bound).
  const auto allows = [&](Index count) {
    const Index spare = channels - count;
    return spare > 0 &&
           (task.noise_model == NoiseModel::isotropic || spare * spare >= channels + count);
  };
  Index most = 0;
  while (allows(most + 1)) ++most;
  if (gaussians > most)
    throw InputError(
        fmt::format("{} Gaussian sources in {} dimensions can absorb the noise, so it cannot be "
                    "learned; use at "
                    "most {} of them, or give `noise_covariance`",
                    gaussians, channels, most));
}

std::optional<std::string> doubt_about_noise(const Task& task, const Observations& observations,
                                             const Estimate& estimate) {
  if (task.known_noise) return std::nullopt;
  const Parameters& parameters = estimate.parameters;
  if (parameters.noise.touches_floor())
    return "the noise, in some direction at least, is too faint to measure";
  const bool learns_priors = std::any_of(task.priors.begin(), task.priors.end(), is_learned);
  if (learns_priors && task.noise_model == NoiseModel::full)
    return "full noise along a mixing column cannot be told from the width of its learned prior";
  if (observations.mean.size() + observations.unseen > parameters.mixing.cols())
    return std::nullopt;

  // Without spare dimensions the information lies in the sources' coordinates. A learned prior
  // absorbs each source's own noise, which leaves only the noise's correlations between them.
  const Matrix white = parameters.noise.inverse_root() * parameters.mixing;
  double information = estimate.expected.residuals.squaredNorm() / 2;
  if (learns_priors && white.rows() == white.cols()) {
    const Vector sharpness =
        (estimate.expected.residuals * white).cwiseProduct(white).colwise().sum();
    Matrix shared = linalg::inverse(white.transpose() * white).cwiseAbs2();
    shared.diagonal().setZero();
    information = sharpness.dot(shared * sharpness) / 2;
  }
  constexpr double enough = 25;  // a standard error of 20%
  const Index count = learns_priors ? estimate.prior_samples : observations.samples.count();
  if (information * static_cast<double>(count) >= enough) return std::nullopt;
  return "with no more channels than sources, these samples cannot tell the noise from the sources";
}

Index settle_gaussian_columns(const Task& task, Parameters& parameters) {
  const std::vector<Index> columns = free_gaussians(task, parameters.priors);
  const Index count = std::ssize(columns);
  if (count < 2 || count > parameters.mixing.rows() || task.constraints.positive) return count;
  const Matrix gaussian = parameters.mixing(Eigen::indexing::all, columns);
  parameters.mixing(Eigen::indexing::all, columns) =
      gaussian * linalg::svd(parameters.noise.inverse_root() * gaussian).right;
  return count;
}

double count_parameters(const Task& task, Index sources, Index channels) {
  const Index known = task.constraints.known_directions.cols();
  const Index gaussians = std::min(std::ssize(free_gaussians(task, task.priors)), sources);
  Index count = (sources - known) * channels + known - gaussians * (gaussians - 1) / 2;
  // A mixture's weights sum to one, and its variance is the column's.
  for (Index i = 0; i < sources; ++i)
    count += std::max<Index>(kernels::parameter_count(task.priors[i]) - 2, 0);
  if (!task.known_noise)
    count += task.noise_model == NoiseModel::isotropic  ? 1
             : task.noise_model == NoiseModel::diagonal ? channels
                                                        : channels * (channels + 1) / 2;
  return static_cast<double>(count);
}

}  // namespace orthant::noisy
