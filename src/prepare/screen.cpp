#include "prepare/screen.hpp"

#include <algorithm>

#include "base/random.hpp"
#include "base/statistics.hpp"
#include "prepare/heaps.hpp"
#include "prepare/suspects.hpp"

namespace orthant::prepare {
namespace {

/// A covariance needs about this many samples per coordinate.
constexpr Index samples_per_coordinate = 10;
/// Enough samples to show a rare share, and few enough to compare each with each.
constexpr Index handful = 1000;

/// Of the values above zero; zero if there is none.
double positive_median(const Vector& values) {
  std::vector<double> positive = to_list(values);
  std::erase_if(positive, [](double value) { return !(value > 0); });
  return positive.empty() ? 0 : upper_median(positive);
}

/// The coordinates in which samples are compared.
/// @param widths Of the scaled channels' usual ranges, which become their units. A channel without
/// one takes the median, in the data's units.
samples::Fold screening_fold(const Survey& survey, const Vector& widths, Index samples) {
  // More would tell directions apart no better, and would make a pass dearer than a survey.
  constexpr Index most_coordinates = 32;
  // Bounds a rule's matrix, where the channels are millions.
  constexpr Index most_entries = 1 << 23;
  const Index d = widths.size();
  const Vector steps = reciprocals(to_vector(survey.scaling.scale));
  const Vector own = widths.cwiseProduct(steps);
  const double common = positive_median(own.maxCoeff() > 0 ? own : survey.deviation());
  const Vector units = (own.array() > 0).select(own, common);
  samples::Fold fold{steps.cwiseProduct(reciprocals(units)),
                     std::min({d, most_coordinates, samples / samples_per_coordinate,
                               std::max<Index>(most_entries / d, 4)})};
  Random random(0, Random::Purpose::start, 2);
  for (double& weight : fold.weights) weight *= random.uniform() < 0.5 ? -1 : 1;
  return fold;
}

/// Picks the samples that a whitening leaves far from the bulk.
kernels::Rule suspect_rule(const Matrix& whitening, const Bulk& bulk, const Matrix& folding) {
  const Matrix matrix = whitening / (suspect_factor * bulk.radius);
  return {{matrix * folding, -matrix * bulk.centre}, kernels::Rule::Test::longer_than_one};
}

/// Suspects too rare to be in the subset matter only if they inflate the covariance.
bool may_be_inflated(const Bulk& bulk, const Matrix& folding, const Survey& survey) {
  // Sampling moves a white coordinate's deviation by a few percent.
  constexpr double most_deviation = 1.25;
  return survey.is_wide ||
         !(linear_map(bulk.whitening * folding).deviation(survey.moments).maxCoeff() <
           most_deviation);
}

}  // namespace

Screened screen(samples::Samples all, const Survey& survey, Index saturated) {
  if (all.count() < 2 * samples_per_coordinate) return {all, saturated};
  // Later rounds must not go on to eat a long tail.
  const bool is_first = all.held_out() <= saturated;
  const Index wanted = std::clamp<Index>(1'000'000 / all.rows(), handful, 16384);
  const samples::Samples subset = survey.is_wide ? all : all.subset(wanted);
  const Matrix channels = survey.is_wide ? Matrix() : subset.gather();
  const samples::Fold fold = screening_fold(
      survey, survey.is_wide ? Vector::Zero(all.rows()) : UsualRange(channels).width(),
      all.count());
  Matrix values = subset.gather(fold, survey.is_wide ? wanted : subset.count());
  if (!values.allFinite()) return {all, saturated};
  const Matrix folding = fold.matrix();
  const Vector deviations =
      (folding * survey.variances.cwiseMax(0).cwiseSqrt().asDiagonal()).rowwise().stableNorm();

  // Once a channel's maximum is out, the values below it must not be taken for another.
  if (const auto rule =
          saturated == 0 && !survey.is_wide ? saturation_rule(channels) : std::nullopt) {
    const Index before = all.count();
    all = all.without(*rule);
    saturated = before - all.count();
  }
  if (std::optional<kernels::Rule> rule = remove_stray_heap(values, deviations)) {
    rule->map.matrix *= folding;
    all = all.without(*rule);
  }

  const Bulk bulk(values, deviations);
  if (!(bulk.has_suspects && is_first) && !may_be_inflated(bulk, folding, survey))
    return {all, saturated};
  const Matrix suspects = all.gather(fold, handful, suspect_rule(bulk.whitening, bulk, folding));
  if (suspects.rows() == 0) return {all, saturated};
  const Acquittal acquittal = acquit(bulk, suspects);
  if (acquittal.has_faults) all = all.without(suspect_rule(acquittal.whitening, bulk, folding));
  return {all, saturated};
}

}  // namespace orthant::prepare
