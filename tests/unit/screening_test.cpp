// Each of screening's decisions, from both sides of its threshold.

#include "methods/nonneg/edges.hpp"
#include "prepare/heaps.hpp"
#include "prepare/levels.hpp"
#include "prepare/suspects.hpp"
#include "support.hpp"

namespace orthant::test {
namespace {

constexpr Index coordinates = 8;

prepare::Bulk bulk_of(const Matrix& values) { return {values, Vector::Ones(values.cols())}; }

/// Ordinary samples, each moved along a direction by `size` to twice that.
Matrix moved_along(const Vector& direction, Index count, double size) {
  return gaussian(count, coordinates, 2) +
         Vector::LinSpaced(count, size, 2 * size) * direction.normalized().transpose();
}

bool has_faults(const Matrix& suspects) {
  return prepare::acquit(bulk_of(gaussian(4000, coordinates, 1)), suspects).has_faults;
}

TEST(Bulk, SuspectsOnlyWhatIsRareAndFar) {
  Matrix values = draw({.sources = coordinates, .samples = 10'000}).x;
  EXPECT_FALSE(bulk_of(values).has_suspects);
  values.col(0).head(30).array() += 1000;
  EXPECT_TRUE(bulk_of(values).has_suspects);
  values.col(0).segment(30, 70).array() += 1000;
  EXPECT_FALSE(bulk_of(values).has_suspects);
}

TEST(Bulk, SeesSpikesThatAreRareOnlyChannelByChannel) {
  Matrix values = gaussian(4000, coordinates, 1);
  for (Index t = 0; t < 100; ++t) values(t, t % coordinates) += 100;
  EXPECT_TRUE(bulk_of(values).has_suspects);
}

TEST(Suspects, AreASourceIfThreeShareADirectionAcrossChannels) {
  const Vector across = gaussian(coordinates, 1, 3);
  EXPECT_FALSE(has_faults(moved_along(across, 3, 200)));
  EXPECT_TRUE(has_faults(moved_along(across, 2, 200)));
  EXPECT_TRUE(has_faults(moved_along(Vector::Unit(coordinates, 2), 50, 200)));
  EXPECT_TRUE(has_faults(moved_along(across, 50, 1e9)));
  EXPECT_TRUE(has_faults(Matrix::Constant(50, coordinates, 200)));
}

TEST(Suspects, MayVaryAboutTheirDirectionButNotScatter) {
  const Matrix source = moved_along(gaussian(coordinates, 1, 3), 50, 1000);
  EXPECT_FALSE(has_faults(source + 30 * gaussian(50, coordinates, 4)));
  EXPECT_TRUE(has_faults(source + 1000 * gaussian(50, coordinates, 4)));
}

TEST(Suspects, StayAloneIfNoChannelIsFarFromTheUsual) {
  Matrix values = gaussian(4000, 2, 1) * gaussian(2, coordinates, 2);
  values += 1e-2 * gaussian(4000, coordinates, 3);
  const Matrix odd = gaussian(1, coordinates, 4);
  EXPECT_FALSE(prepare::acquit(bulk_of(values), odd).has_faults);
  EXPECT_TRUE(prepare::acquit(bulk_of(values), 100 * odd).has_faults);
}

TEST(Heaps, AreStrayUnlessTheOthersLieAroundThemOrOnRaysFromThem) {
  const auto is_stray = [](Matrix others) {
    others.topRows(1000).setZero();
    return prepare::remove_stray_heap(others, Vector::Ones(coordinates)).has_value();
  };
  EXPECT_FALSE(is_stray(gaussian(4000, coordinates, 1)));
  for (const double distance : {10.0, 1e5})
    EXPECT_TRUE(is_stray(gaussian(4000, coordinates, 1).array() + distance));
  Matrix on_rays = Matrix::Zero(4000, coordinates);
  for (Index t = 0; t < on_rays.rows(); ++t) on_rays(t, t % coordinates) = 1 + 1e-5 * double(t);
  EXPECT_FALSE(is_stray(on_rays * gaussian(coordinates, coordinates, 2)));
}

TEST(Heaps, AtAMaximumAreSaturationIfTheSamplesDifferElsewhere) {
  Matrix values = gaussian(4000, 3, 1);
  EXPECT_TRUE(prepare::saturation_rule(values.cwiseMin(2)));
  EXPECT_FALSE(prepare::saturation_rule(values.cwiseMin(0)));
  EXPECT_FALSE(prepare::saturation_rule(values.array().round().matrix()));
  values.topRows(100).setConstant(9);
  EXPECT_FALSE(prepare::saturation_rule(values));
}

TEST(Levels, DifferBeyondChanceAndAreOffsetsIfLargeAndNegative) {
  const auto steps = [](double step, double mean) {
    const prepare::Survey survey{.scaling = {{mean}, {1}},
                                 .moments = {{}, Vector::Zero(1)},
                                 .variances = Vector::Constant(1, 1 + step * step)};
    return prepare::level_steps({Vector{{-step, step}}, Vector::Constant(2, 5000)}, survey);
  };
  EXPECT_EQ(steps(0.03, 0).levels.rows, 0);
  EXPECT_EQ(steps(0.06, 0).levels.rows, 2);
  EXPECT_FALSE(steps(0.9, 0).are_offsets);
  EXPECT_TRUE(steps(1.1, 0).are_offsets);
  EXPECT_FALSE(steps(1.1, 2).are_offsets);
}

TEST(Subsets, GrowUntilTheyHoldARareSource) {
  Matrix values = gaussian(50'000, 2, 1);
  values.col(1).setZero();
  values(12'345, 1) = 1;
  with_samples({world(), 1}, values, [](const samples::Samples& all) {
    EXPECT_GT((samples::Population{all, all.moments()}.subset(100).moments.covariance(1, 1)), 0);
  });
  with_samples({world(), 1}, gaussian(50'000, 2, 1), [](const samples::Samples& all) {
    EXPECT_EQ((samples::Population{all, all.moments()}.subset(100).samples.count()), 100);
  });
}

TEST(Subsets, AreGatheredFoldedAndEvenlySpread) {
  const Matrix values = gaussian(10'000, 5, 1);
  const samples::Fold fold{gaussian(5, 1, 2), 2};
  with_samples({world(), 2}, values, [&](const samples::Samples& all) {
    const Matrix wanted = values(Eigen::seq(0, 9999, 100), Eigen::indexing::all);
    EXPECT_LT(largest(all.gather(fold, 100) - wanted * fold.matrix().transpose()), 1e-12);
  });
}

TEST(Edges, TakeAFewValuesForASourceIfTheyMakeMuchOfTheVariance) {
  for (const double size : {-100.0, 10.0, 100.0}) {
    Matrix values = gaussian(20'000, 1, 1);
    values.topRows(20).setConstant(size);
    with_samples({world(), 1}, values, [&](const samples::Samples& all) {
      const nonneg::Edges edges({all, all.moments()}, Matrix::Ones(1, 1));
      EXPECT_EQ(edges.lower[0].is_rare(), size != 10);
      if (size == 10) return;
      EXPECT_GT(edges.outputs.matrix(0, 0) * size, 0);
      EXPECT_EQ(all.without(edges.outliers).held_out(), 0);
    });
  }
}

TEST(Edges, AreTurnedByTheirColumnsOnlyIfAllOfThoseHaveOneSign) {
  const Matrix values = -draw({.sources = 2, .samples = 20'000}).sources;
  with_samples({world(), 1}, values, [&](const samples::Samples& all) {
    const samples::Population population{all, all.moments()};
    const nonneg::Edges edges(population, Matrix::Identity(2, 2));
    const auto first_sign = [&](const Matrix& to_channels) {
      return ground(edges, population.moments, Vector::Zero(2), to_channels).matrix(0, 0);
    };
    EXPECT_LT(first_sign(Matrix(0, 2)), 0);
    EXPECT_GT(first_sign(Matrix{{1, 1}, {1, -0.3}}), 0);
    EXPECT_LT(first_sign(Matrix{{1, 1}, {1, -0.7}}), 0);
  });
}

}  // namespace
}  // namespace orthant::test
