#include "methods/nonneg/rotation.hpp"

#include "methods/nonneg/cost.hpp"
#include "prepare/fastica.hpp"

namespace orthant::nonneg {
namespace {

Rotation descend(RotationProblem problem, const std::string& where,
                 const optimize::Settings& settings, optimize::Monitor& monitor) {
  monitor.begin_stage("rotation, " + where);
  const optimize::Outcome outcome = minimize(problem, settings, monitor);
  return {problem.rotation(), outcome};
}

/// The cost has false resting points, where a source is flipped and lifted above zero by a little
/// of the others' means. FastICA removes that little, and the source's mean then shows the flip.
Matrix rotate_and_check(const samples::Population& population, const AffineMap& white,
                        const Matrix& start, optimize::Monitor& monitor) {
  const Rotation found = rotate_roughly(population.samples, white, white.bias, start, monitor);
  const Matrix righted = independent_start(population, white, found.matrix);
  const Matrix overlap = righted * found.matrix.transpose();
  if (overlap.minCoeff() > -0.7) return found.matrix;
  const Rotation other = rotate_roughly(population.samples, white, white.bias, righted, monitor);
  return (other.outcome.objective < found.outcome.objective ? other : found).matrix;
}

}  // namespace

Matrix independent_start(const samples::Population& population, const AffineMap& white,
                         const Matrix& rotation) {
  Matrix result = prepare::rough_rotation(population, white.matrix, rotation);
  const Vector mean = result * white.bias;
  for (Index i = 0; i < mean.size(); ++i) result.row(i) *= mean(i) < 0 ? -1 : 1;
  return result;
}

Rotation rotate_roughly(const samples::Samples& samples, const AffineMap& basis, const Vector& mean,
                        const Matrix& start, optimize::Monitor& monitor) {
  const double sampling_error = 1 / std::sqrt(static_cast<double>(samples.count()));
  return descend({samples, basis, mean, start}, samples.description(),
                 {0.03 * sampling_error, 0, 100}, monitor);
}

Rotation rotate(const samples::Population& all, const AffineMap& white, Matrix start,
                double tolerance, optimize::Monitor& monitor) {
  bool is_checked = false;
  const auto approach = [&](const samples::Samples& rung) {
    start = std::exchange(is_checked, true)
                ? rotate_roughly(rung, white, white.bias, start, monitor).matrix
                : rotate_and_check(all.on(rung), white, start, monitor);
  };
  all.samples.climb(prepare::start_samples(white.outputs()), approach);
  if (!is_checked) approach(all.samples);
  return descend({all.samples, white, white.bias, start}, all.samples.description(),
                 {tolerance, all.samples.epsilon()}, monitor);
}

}  // namespace orthant::nonneg
