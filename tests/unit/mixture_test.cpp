// The parts of the family of physical mixtures, and each of its constants at work.

#include <numbers>

#include "linalg/dense.hpp"
#include "mixture/admission.hpp"
#include "mixture/bounds.hpp"
#include "mixture/constants.hpp"
#include "mixture/evidence.hpp"
#include "mixture/family.hpp"
#include "mixture/subspace.hpp"
#include "support.hpp"

namespace orthant::test {
namespace {

using mixture::Family;

/// Three spectra in 24 channels, none of which comes near zero.
Matrix broad_spectra() { return exponentials(24, 3, 11).array() + 1; }

Matrix three_edges() { return Matrix{{3, 1, 1}, {1, 3, 1}, {1, 1, 3}}.colwise().normalized(); }

/// Rows that sum to one: even over the simplex for a power of 1, and nearly pure for a large one.
Matrix fractions_of(Index samples, double power, std::uint64_t seed) {
  const Matrix amounts = exponentials(samples, 3, seed).array().pow(power);
  return amounts.array().colwise() / amounts.rowwise().sum().array();
}

mixture::Points points_of(const Matrix& amounts, const Matrix& edges, double noise) {
  const Index count = amounts.rows();
  return {(amounts * edges.transpose()).rowwise().normalized() + noise * gaussian(count, 3, 5),
          Vector::Constant(count, 1 / static_cast<double>(count)), Vector::Ones(count),
          noise * noise};
}

double error_of(const Matrix& found, const Matrix& truth) {
  return mixture::angles_to(truth, found).maxCoeff();
}

std::optional<mixture::View> view_of(const Matrix& x, Index k = 3) {
  prepare::Frame frame = frame_of(x);
  frame.sources = k;
  return mixture::view_of(frame);
}

/// Calls `body` on the root, with the family for these samples.
void with_family(const Matrix& x, const std::function<void(const Family&)>& body) {
  const mixture::View view = view_of(x).value();
  with_samples({alone()}, x, [&](const samples::Samples& samples) {
    body(Family(view, {view.excerpt * view.basis, Vector::Ones(x.rows())}, 0, samples));
  });
}

TEST(Faces, AmountsMeetTheConditionsOfNonNegativeLeastSquares) {
  for (const Index k : {1, 3, 12, 70}) {
    const Matrix columns = gaussian(k + 5, k, k).array() + 1;
    const Matrix y = gaussian(200, k + 5, 1).array() + 0.5;
    const Matrix amounts =
        kernels::non_negative_amounts(columns.transpose() * columns, y * columns);
    const Matrix slopes = (y - amounts * columns.transpose()) * columns;
    EXPECT_GE(amounts.minCoeff(), 0);
    EXPECT_LT(slopes.maxCoeff(), 1e-7) << k;
    EXPECT_LT(largest(slopes.cwiseProduct(amounts)), 1e-7) << k;
  }
}

TEST(Directions, CountHalfAtTenTimesTheirNoiseAndNoMoreThanOne) {
  const kernels::DirectionWeight weight{0.25};
  EXPECT_DOUBLE_EQ(weight(std::pow(10 * 0.5, 2), 0.25), 0.5);
  EXPECT_NEAR(weight(1e12, 0.25), 1, 1e-9);
  EXPECT_LT(weight(1e12, 0.5e12), 0.05);
}

TEST(Directions, HaveNoiseThatGrowsWithBrightnessOnlyIfItDoes) {
  const Vector lengths = Vector::LinSpaced(400, 1, 100);
  const kernels::Unseen photons = mixture::unseen_for(lengths.cwiseAbs2(), 2 * lengths.array() + 5);
  EXPECT_NEAR(photons.base, 5, 1e-9);
  EXPECT_NEAR(photons.slope, 2, 1e-9);
  EXPECT_EQ(mixture::unseen_for(lengths.cwiseAbs2(), lengths.reverse()).slope, 0);
}

TEST(MutualInformation, IsZeroByChanceAndMeetsItsBoundAtACorrelationNearTwoFifths) {
  EXPECT_NEAR(mixture::mutual_information(gaussian(150, 20, 1)), 0, 0.015);
  const auto at = [](double correlation) {
    const Matrix root{{1, correlation}, {0, std::sqrt(1 - correlation * correlation)}};
    return mixture::mutual_information(gaussian(20'000, 2, 2) * root);
  };
  // Bins lose about a sixth of a Gaussian's -log(1 - r^2) / 2.
  EXPECT_NEAR(at(0.3) / (-std::log(1 - 0.09) / 2), 0.85, 0.15);
  EXPECT_LT(at(0.35), mixture::most_mutual_information);
  EXPECT_GT(at(0.47), mixture::most_mutual_information);
}

TEST(Views, AreOfDataThatIsNeitherSignedNorOnOffsets) {
  const Matrix x = exponentials(1000, 3, 1) * broad_spectra().transpose();
  EXPECT_TRUE(view_of(x).value().is_exact);
  const mixture::View noisy = view_of(x + 0.3 * gaussian(1000, 24, 2)).value();
  EXPECT_FALSE(noisy.is_exact);
  EXPECT_LT(noisy.negative_part, mixture::least_negative_data);
  const Matrix lowered = x.array() - 0.5 * x.mean();
  EXPECT_GT(view_of(lowered).value().negative_part, mixture::least_negative_data);
  EXPECT_FALSE(view_of(x.array() - 0.9 * x.mean()));
  EXPECT_TRUE(view_of(x.array() + 10 * x.mean()));
  EXPECT_FALSE(view_of(x.array() + 100 * x.mean()));
}

TEST(Views, TakeOffADarkLevelOnlyIfItIsFlatAndUnderTheData) {
  const Matrix x =
      exponentials(2000, 3, 1) * broad_spectra().transpose() + 0.05 * gaussian(2000, 24, 2);
  EXPECT_EQ(view_of(x).value().dark_level.maxCoeff(), 0);
  EXPECT_NEAR(view_of(x.array() + 20).value().dark_level.maxCoeff(), 20, 0.1);
  const Vector ramp = Vector::LinSpaced(24, 15, 25);
  EXPECT_EQ(view_of(x.rowwise() + ramp.transpose()).value().dark_level.maxCoeff(), 0);
  const Matrix centred = x.rowwise() - x.colwise().mean();
  EXPECT_EQ(view_of(centred.array() + 20).value().dark_level.maxCoeff(), 0);
}

TEST(Views, TakeOffAnEmptyBackgroundButNoDarkMaterial) {
  const Matrix spectra = broad_spectra().transpose();
  const Matrix noise = 0.02 * gaussian(2000, 24, 2);
  const Vector ramp = Vector::LinSpaced(24, 1, 4);
  Matrix amounts = exponentials(2000, 3, 1);
  amounts.topRows(1200).setZero();
  const Matrix x = (amounts * spectra + noise).rowwise() + ramp.transpose();
  EXPECT_LT(largest(view_of(x).value().dark_level - ramp), 0.01);
  EXPECT_LT(largest(view_of(x.leftCols(3)).value().dark_level - ramp.head(3)), 0.01);
  amounts.topRows(1200).col(0).setConstant(0.2);
  EXPECT_TRUE(view_of(amounts * spectra + noise).value().dark_level.isZero(0));
}

TEST(Views, EvenOutNoiseOnlyIfItIsUneven) {
  const Matrix x = exponentials(2000, 3, 1) * broad_spectra().transpose();
  Matrix noise = 0.05 * gaussian(2000, 24, 2);
  EXPECT_EQ(view_of(x + noise).value().scale, Vector::Ones(24));
  noise.col(7) *= 4;
  const Vector scale = view_of(x + noise).value().scale;
  EXPECT_LT(scale(7), 0.5 * scale(0));
}

TEST(Views, AreNotSetByAFewBrightFaults) {
  const Matrix spectra = broad_spectra();
  Matrix x = exponentials(2000, 3, 1) * spectra.transpose() + 0.05 * gaussian(2000, 24, 2);
  x.topRows(10) = 1000 * exponentials(10, 24, 3);
  const mixture::View view = view_of(x).value();
  const Matrix scaled = view.scale.asDiagonal() * spectra;
  EXPECT_LT(error_of(view.basis * view.basis.transpose() * scaled, scaled), 0.5);
}

TEST(Bounds, InnerFindsTheCentresOfPureClusters) {
  // The furthest points lie some 5 degrees beyond them.
  const mixture::Points points = points_of(fractions_of(6000, 20, 1), three_edges(), 0.03);
  EXPECT_LT(error_of(mixture::inner_cone(points), three_edges()), 0.7);
}

TEST(Bounds, OuterFindsEdgesThatNoPointComesNear) {
  Matrix amounts = fractions_of(2000, 1, 1);
  for (Index n = 0; n < amounts.rows(); ++n) {
    amounts.row(n).array() += 0.7;
    amounts(n, n % 3) = 0;
  }
  const mixture::Points points = points_of(amounts, three_edges(), 0.001);
  const Matrix inner = mixture::inner_cone(points);
  EXPECT_GT(error_of(inner, three_edges()), 10);
  with_samples({alone()}, amounts, [&](const samples::Samples& samples) {
    EXPECT_LT(error_of(mixture::outer_cone(points, inner, samples), three_edges()), 0.5);
  });
}

TEST(Evidence, OfAnEvenTriangleIsItsEntropysGapToAGaussians) {
  // A triangle of area a has the covariance's determinant a^2 / 108.
  const Matrix narrow = (three_edges().array() + 3).matrix().colwise().normalized();
  const mixture::Points points = points_of(fractions_of(8000, 1, 1), narrow, 2e-4);
  // The further dimension's misfits are all alike, where a Gaussian's density is 0.24 and Student's
  // at its best scale 0.21.
  const double expected = std::log(2 * std::numbers::pi * std::numbers::e / std::sqrt(108.0)) +
                          std::log(0.2147 / 0.242);
  EXPECT_NEAR(mixture::face_likelihood(points, narrow).gain, expected, 0.05);
}

TEST(Evidence, FallsForConesThatAreTooWideTooNarrowOrFlat) {
  const mixture::Points points = points_of(fractions_of(2000, 4, 1), three_edges(), 0.01);
  const auto gain = [&](const Matrix& edges) {
    return mixture::face_likelihood(points, edges).gain;
  };
  const double best = gain(three_edges());
  EXPECT_LT(gain(three_edges().array() - 0.05), best - mixture::rival_margin);
  EXPECT_LT(gain(three_edges().array() + 0.1), best - mixture::rival_margin);
  EXPECT_LT(gain(three_edges().array() - 0.4), mixture::least_evidence);
  Matrix flat = three_edges();
  flat.col(2) = flat.col(1) + 1e-3 * flat.col(2);
  EXPECT_LT(gain(flat), 0);
  flat.col(2) = flat.col(1);
  EXPECT_EQ(gain(flat), mixture::no_evidence);
}

TEST(Evidence, FacesAreFilledByAnEvenDensityButNotByACloudOrUnderNoise) {
  const auto fills = [](const Matrix& amounts, double noise) {
    return mixture::fills_every_face(points_of(amounts, three_edges(), noise), three_edges());
  };
  EXPECT_TRUE(fills(fractions_of(4000, 1, 1), mixture::face_layer / 10));
  EXPECT_FALSE(fills(fractions_of(4000, 1, 1), 2 * mixture::face_layer));
  EXPECT_FALSE(fills(1 + 0.6 * gaussian(4000, 3, 1).array(), mixture::face_layer / 10));
}

TEST(Evidence, ByChanceFallsWithTheNumberOfPoints) {
  const auto by_chance = [](Index count) {
    return mixture::gain_by_chance(points_of(fractions_of(count, 1, 1), three_edges(), 0.01));
  };
  EXPECT_GT(by_chance(8), 1);
  EXPECT_LT(by_chance(mixture::trial_points), mixture::tie_margin);
}

TEST(Family, GoesByTheSideThatHasTheZeros) {
  const Matrix sparse = fractions_of(300, 8, 1);
  const Matrix dense = exponentials(200, 3, 3).array() + 1;
  const Matrix x = sparse * dense.transpose() + 0.01 * gaussian(300, 200, 2);
  with_family(x, [&](const Family& family) {
    EXPECT_EQ(family.best().side, Family::Side::samples);
    EXPECT_LT(error_of(family.mixing(family.best().search), dense), 0.3);
  });
  with_family(x.transpose(), [&](const Family& family) {
    EXPECT_EQ(family.best().side, Family::Side::channels);
    EXPECT_LT(error_of(family.mixing(family.best().search), sparse), 1);
    EXPECT_GE(family.mixing(family.best().search).minCoeff(), 0);
  });
}

TEST(Family, IsNotLedByChannelsThatTraceACurve) {
  Matrix bands(50, 3);
  for (Index i = 0; i < 3; ++i)
    bands.col(i) =
        (-(Eigen::ArrayXd::LinSpaced(50, -1.6, 1.6) - static_cast<double>(i - 1)).square()).exp();
  const Matrix x = fractions_of(4000, 3, 1) * bands.transpose() + 0.003 * gaussian(4000, 50, 2);
  with_family(x, [&](const Family& family) {
    EXPECT_EQ(family.best().side, Family::Side::samples);
    EXPECT_LT(error_of(family.mixing(family.best().search), bands), 1);
  });
}

TEST(Family, IgnoresABackgroundOfNoiseAndAFewChannels) {
  const Matrix spectra = broad_spectra().topRows(3 * mixture::channels_per_source - 1);
  Matrix amounts = fractions_of(5000, 8, 1);
  amounts.topRows(4000).setZero();
  with_family(amounts * spectra.transpose() + 0.02 * gaussian(5000, spectra.rows(), 2),
              [&](const Family& family) {
                EXPECT_LT(error_of(family.mixing(family.best().search), spectra), 1);
                for (const auto& candidate : family.candidates())
                  EXPECT_EQ(candidate.side, Family::Side::samples);
              });
}

TEST(Family, RestsOnTheCentresOfMaterialsThatVary) {
  const Matrix spectra = broad_spectra();
  const Matrix x = fractions_of(3000, 20, 1) * spectra.transpose() + 0.3 * gaussian(3000, 24, 2);
  with_family(x, [&](const Family& family) {
    EXPECT_LT(error_of(family.mixing(family.best().search), spectra), 1);
  });
}

TEST(Pilot, HoldsAMaterialThatTheEvenDrawMisses) {
  Matrix x = gaussian(400'000, 3, 1);
  for (const Index n : {1234, 200'001, 399'000}) x(n, 2) = 50;
  with_samples({world()}, x, [](const samples::Samples& all) {
    const mixture::Pilot pilot =
        mixture::draw_pilot({all, all.moments()}, linear_map(Matrix::Identity(3, 3)));
    EXPECT_EQ((pilot.points.col(2).array() > 40).count(), 3);
    EXPECT_LT(pilot.points.rows(), 8 * mixture::trial_points);
    EXPECT_NEAR(pilot.points.col(0).cwiseAbs2().dot(pilot.copies) / pilot.copies.sum(), 1, 0.05);
  });
}

TEST(Judge, KeepsIndependentSourcesAndTakesAMixtureOtherwise) {
  const auto refinement = [](const Matrix& x, Index k = 3) {
    return fit_of(x, {.sources = k}).summary.choices.at("refinement");
  };
  const Matrix spectra = broad_spectra().transpose();
  const Matrix noise = 0.02 * gaussian(20'000, 24, 2);
  EXPECT_NE(refinement(exponentials(20'000, 3, 1) * spectra + noise), "mixture");
  const Matrix brightness = exponentials(20'000, 1, 7).array() + 1;
  const Matrix dependent = brightness.col(0).asDiagonal() * fractions_of(20'000, 3, 1) * spectra;
  EXPECT_EQ(refinement(dependent + noise), "mixture");
  // Without noise the cone is the same answer, and finer.
  EXPECT_EQ(refinement(dependent), "cone");
  // A column that is a little negative is no reason to drop independent sources on a baseline.
  Matrix dented = spectra;
  dented(0, 0) = -2 * mixture::most_column_error * dented.row(0).norm();
  EXPECT_NE(refinement((exponentials(20'000, 3, 1).array() + 3).matrix() * dented + noise),
            "mixture");
}

TEST(Judge, EndsWithinItsToleranceOfWhereATighterSearchDoes) {
  const Matrix x =
      fractions_of(5000, 6, 1) * broad_spectra().transpose() + 0.05 * gaussian(5000, 24, 2);
  const Matrix usual = to_matrix(fit_of(x, {.sources = 3}).model.mixing);
  const Matrix tight = to_matrix(fit_of(x, {.sources = 3, .tolerance = 1e-6}).model.mixing);
  EXPECT_LT(error_of(usual, tight) * std::numbers::pi / 180, 10 * mixture::default_tolerance);
}

}  // namespace
}  // namespace orthant::test
