// The steps that lead to the number of sources, each on a frame made from a matrix.

#include "prepare/closure.hpp"
#include "prepare/noise_channels.hpp"
#include "prepare/noise_metric.hpp"
#include "prepare/rounding.hpp"
#include "support.hpp"

namespace orthant::test {
namespace {

using Metric = prepare::Noise::Metric;

std::optional<prepare::Floor> floor_of(const Matrix& x) {
  const prepare::Frame frame = frame_of(x);
  return prepare::find_floor(frame, prepare::spectrum_of(frame));
}

/// Three signed sources in 40 channels, far above noise of unit variance.
Matrix three_signals() { return gaussian(2000, 3, 1) * gaussian(3, 40, 2); }

/// Each sample `length` times in a row.
Matrix shared_noise(Index length) {
  const Matrix few = gaussian(2000 / length, 40, 3);
  Matrix noise(2000, 40);
  for (Index t = 0; t < noise.rows(); ++t) noise.row(t) = few.row(t / length);
  return noise;
}

TEST(NoiseFloor, IsClearOfStrongSourcesAndNotOfAFaintOne) {
  Matrix x = three_signals() + shared_noise(1);
  const prepare::Floor plain = floor_of(x).value();
  EXPECT_EQ(plain.sources, 3);
  EXPECT_TRUE(plain.is_clear && !plain.is_widened);

  x = shared_noise(1) + gaussian(2000, 1, 4) * gaussian(1, 40, 5).normalized();
  const prepare::Floor faint = floor_of(x).value();
  EXPECT_EQ(faint.sources, 1);
  EXPECT_FALSE(faint.is_clear);
  EXPECT_FALSE(floor_of(shared_noise(1)));
}

TEST(NoiseFloor, WidensForSharedNoiseButNotForDriftOrALastingSpread) {
  const prepare::Floor floor = floor_of(three_signals() + shared_noise(10)).value();
  EXPECT_EQ(floor.sources, 3);
  EXPECT_TRUE(floor.is_widened);
  EXPECT_NEAR(floor.spread, 37.0 / 200, 0.04);
  EXPECT_FALSE(floor_of(three_signals() + shared_noise(50)));
  // The same spectrum, from a fixed mixing.
  const Matrix lasting = gaussian(2000, 200, 4) * gaussian(200, 40, 5) / std::sqrt(200);
  EXPECT_FALSE(floor_of(three_signals() + lasting));
}

TEST(NoiseMetric, IsTheSimplestThatShowsAFloor) {
  const auto expect_metric = [](const Matrix& x, Metric metric) {
    const prepare::Noise noise = prepare::find_noise(frame_of(x));
    EXPECT_EQ(noise.metric, metric);
    EXPECT_EQ(noise.floor.value_or(prepare::Floor{}).sources, 3);
  };
  const Vector levels = Vector::LinSpaced(40, 0.1, 1);
  const Matrix uneven = three_signals() + shared_noise(1) * levels.asDiagonal();
  expect_metric(three_signals() + shared_noise(1), Metric::given);
  expect_metric(uneven.rowwise() + 1000 * levels.cwiseAbs2().transpose(), Metric::photon);
  expect_metric(uneven, Metric::own);
  // The other channels' floor is flat, and the loud ones' noise stands above it.
  Matrix in_two_units = three_signals() + shared_noise(1);
  in_two_units.leftCols(5) *= 100;
  expect_metric(in_two_units, Metric::own);
}

TEST(NoiseMetric, WithoutAFloorChangesOnlyForUnlikeUnits) {
  for (const auto& [ratio, metric] : {std::pair(100.0, Metric::given), {1e5, Metric::own}}) {
    Matrix x = gaussian(2000, 20, 1) * gaussian(20, 20, 2);
    x.leftCols(5) *= ratio;
    EXPECT_EQ(prepare::find_noise(frame_of(x)).metric, metric);
  }
}

TEST(NoiseMetric, MattersOnlyWhereTheLastAxisIsNearTheLoudestNoise) {
  const prepare::Frame frame = frame_of(three_signals() + 0.1 * shared_noise(1));
  EXPECT_FALSE(prepare::noise_may_displace_sources(frame, 3));
  EXPECT_TRUE(prepare::noise_may_displace_sources(frame, 4));
  EXPECT_FALSE(prepare::noise_may_displace_sources(frame, 40));
}

TEST(NoiseChannels, NoiseIsNeitherSkewedNorHeavyTailed) {
  for (const Index samples : {200, 2000}) {
    EXPECT_TRUE(prepare::looks_like_noise(gaussian(samples, 1, 1)));
    EXPECT_TRUE(prepare::looks_like_noise(Vector::LinSpaced(samples, 0, 1)));
    EXPECT_FALSE(prepare::looks_like_noise(exponentials(samples, 1, 1)));
    EXPECT_FALSE(prepare::looks_like_noise(gaussian(samples, 1, 1).array().cube()));
  }
}

TEST(Rounding, TakesOnlyDirectionsThatHoldNothingElse) {
  const Matrix x = 30 * gaussian(2000, 8, 1);
  const Matrix referenced = x.colwise() - x.rowwise().mean();
  EXPECT_EQ(prepare::rank_above_rounding(frame_of(x.array().round())), 8);
  EXPECT_EQ(prepare::rank_above_rounding(frame_of(referenced.array().round())), 7);
  EXPECT_EQ(prepare::rank_above_rounding(frame_of(referenced + 0.1 * gaussian(2000, 8, 2))), 8);
  // Rare events have less variance than rounding would.
  EXPECT_EQ(prepare::rank_above_rounding(frame_of((x.array() > 60).cast<double>())), 8);
}

TEST(Closure, TellsFractionsFromSourcesOnADarkLevel) {
  const auto is_closed = [](const Matrix& sources, Index k, double level) {
    const Matrix mixing = 1 + 0.3 * gaussian(sources.cols(), 30, 7).array();
    const prepare::Frame frame =
        frame_of((sources * mixing + 1e-3 * gaussian(sources.rows(), 30, 8)).array() + level);
    return prepare::sums_to_one(frame, prepare::spectrum_of(frame), k, 0);
  };
  for (const Index k : {1, 2, 5, 12}) {
    const Matrix parts = exponentials(2000, k + 1, 1);
    const Matrix fractions = parts.rowwise().sum().cwiseInverse().asDiagonal() * parts;
    EXPECT_TRUE(is_closed(fractions, k, 0)) << k;
    EXPECT_FALSE(is_closed(parts.leftCols(k), k, 0)) << k;
    EXPECT_FALSE(is_closed(parts.leftCols(k), k, 1)) << k;
    // A brightness that varies keeps the mean among the axes.
    EXPECT_FALSE(is_closed(exponentials(2000, 1, 3).col(0).asDiagonal() * fractions, k + 1, 0));
    if (k == 1) continue;
    EXPECT_FALSE(is_closed((-parts.leftCols(k)).array().exp(), k, 1)) << "uniform " << k;
    EXPECT_FALSE(is_closed((parts.leftCols(k).array() > 4.5).cast<double>(), k, 1)) << "rare " << k;
  }
}

}  // namespace
}  // namespace orthant::test
