#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <numbers>
#include <orthant/error.hpp>

#include "linalg/dense.hpp"
#include "methods/method.hpp"
#include "metrics/metrics.hpp"
#include "pipeline/context.hpp"
#include "pipeline/truth.hpp"
#include "prepare/survey.hpp"

namespace orthant {
namespace {

/// Estimates y, their negative parts min(0, y) and the true sources, side by side: the moments of
/// these give every figure.
class Comparison : public samples::Source {
 public:
  Comparison(const io::ArraySource& estimates, const io::ArraySource& truth)
      : estimates_(estimates), truth_(truth) {
    if (estimates.share().total_samples != truth.share().total_samples)
      throw InputError(fmt::format("{} has {} samples, and {} has {}; they are not of one data set",
                                   estimates.name(), estimates.share().total_samples, truth.name(),
                                   truth.share().total_samples));
  }

  Index channels() const override { return 2 * estimates_.channels() + truth_.channels(); }
  const samples::Share& share() const override { return estimates_.share(); }
  std::string name() const override { return estimates_.name(); }

  kernels::Rows read(Index first, Index count, kernels::Buffer& buffer) const override {
    kernels::Buffer estimate_buffer;
    kernels::Buffer truth_buffer;
    const kernels::Rows y = estimates_.read(first, count, estimate_buffer);
    const kernels::Rows s = truth_.read(first, count, truth_buffer);
    const Precision precision = std::max(y.precision, s.precision);
    kernels::with_type(precision, [&]<class T>(T) {
      T* const rows = buffer.reserve_for<T>(count * channels());
      kernels::copy_rows(y, rows, channels());
      kernels::copy_rows(s, rows + 2 * y.channels, channels());
      for (T* row = rows; row < rows + count * channels(); row += channels())
        for (Index i = 0; i < y.channels; ++i) row[y.channels + i] = std::min(row[i], T{0});
    });
    return {buffer.data(), precision, channels(), count};
  }

 private:
  const io::ArraySource& estimates_;
  const io::ArraySource& truth_;
};

Matrix correlation_of(const prepare::Survey& survey) {
  const Vector scale = reciprocals(survey.moments.covariance.diagonal().cwiseMax(0).cwiseSqrt());
  return scale.asDiagonal() * survey.moments.covariance * scale.asDiagonal();
}

/// Equation 5.1. The residual z - W' max(0, y) is (W^-1 - W') y + W' min(0, y).
double mean_squared_error(const Model& model, const prepare::Survey& survey) {
  const Index k = model.mixing.columns;
  const Matrix inverse = to_matrix(model.whitening) * to_matrix(model.mixing);
  const Matrix transpose = linalg::inverse(inverse).transpose();
  Matrix residual = Matrix::Zero(inverse.rows(), survey.moments.mean.size());
  residual.leftCols(k) = inverse - transpose;
  residual.middleCols(k, k) = transpose;
  const Matrix scaled = residual * survey.deviation().asDiagonal();
  const double variance = (scaled * correlation_of(survey)).cwiseProduct(scaled).sum();
  return (variance + (residual * survey.mean()).squaredNorm()) / static_cast<double>(k);
}

/// Matches the sources by `similarity`, unless they are matched, and returns each pair's value.
std::vector<double> matched_values(const Matrix& similarity, Score& score) {
  if (score.matches.empty()) score.matches = metrics::best_matching(similarity);
  std::vector<double> values;
  for (Index j = 0; j < similarity.cols(); ++j)
    values.push_back(score.matches[j] >= 0 ? similarity(score.matches[j], j)
                                           : std::numeric_limits<double>::quiet_NaN());
  return values;
}

void score_mixing(const Model& model, const Matrix& truth, Score& score) {
  const Matrix transfer = methods::definition_of(model).unmixing_to_score(model) * truth;
  score.errors.emplace_back("e_orth", metrics::orthogonality_error(transfer));
  score.errors.emplace_back("e_perm", metrics::permutation_error(transfer));
  if (model.whitening.rows > 0)
    score.errors.emplace_back("e_white",
                              metrics::orthogonality_error(to_matrix(model.whitening) * truth));
  if (transfer.rows() == transfer.cols() && truth.rows() >= truth.cols())
    score.errors.emplace_back("amari", metrics::amari_distance(transfer));
  const Matrix found = to_matrix(model.mixing).colwise().normalized();
  const Matrix wanted = truth.colwise().normalized();
  for (const double cosine : matched_values(found.transpose() * wanted, score))
    score.angles.push_back(std::acos(std::min(std::abs(cosine), 1.0)) * 180 / std::numbers::pi);
}

}  // namespace

Score score(const Communicator& comm, const std::string& result_file,
            const std::string& truth_file) {
  using pipeline::holds;
  using pipeline::open_sources;
  const pipeline::Context context(comm, {});
  const samples::Team& team = context.team;
  std::optional<Model> model;
  if (holds(team.comm, result_file, "/mixing")) model = load(comm, result_file).model;
  Score score;
  if (holds(team.comm, truth_file, pipeline::true_sources) &&
      holds(team.comm, result_file, "/sources")) {
    const io::ArraySource estimates = open_sources(team.comm, {result_file, "/sources"});
    const io::ArraySource truth = open_sources(team.comm, {truth_file, pipeline::true_sources});
    const prepare::Survey survey = prepare::survey(team, Comparison(estimates, truth), nullptr);
    score.correlations = matched_values(
        correlation_of(survey).topRightCorner(estimates.channels(), truth.channels()), score);
    if (model && model->whitening.rows == estimates.channels())
      score.errors.emplace_back("e_mse", mean_squared_error(*model, survey));
  }
  if (model && holds(team.comm, truth_file, pipeline::true_mixing)) {
    const Table truth = pipeline::unit_variance_mixing(team, truth_file);
    if (truth.rows != model->mixing.rows)
      throw InputError(
          fmt::format("{} has {} channels, and {} has {}; they are not of one data set",
                      result_file, model->mixing.rows, truth_file, truth.rows));
    score_mixing(*model, to_matrix(truth), score);
  }
  if (score.matches.empty())
    throw InputError(fmt::format(
        "nothing to compare: {} needs /sources or /mixing, and {} the same under /truth",
        result_file, truth_file));
  return score;
}

}  // namespace orthant
