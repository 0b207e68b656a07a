// Each check of the verdict, on both sides of its threshold, with models that are given and not
// fitted.

#include "verdict/verdict.hpp"

#include <gmock/gmock.h>

#include <numbers>
#include <numeric>

#include "linalg/dense.hpp"
#include "support.hpp"
#include "verdict/wording.hpp"

namespace orthant::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr methods::Assumptions non_negative{.sources_are_non_negative = true};
constexpr methods::Assumptions cone{.sources_are_independent = false,
                                    .sources_are_non_negative = true,
                                    .sources_are_grounded = true};
constexpr methods::Assumptions physical{.sources_are_independent = false,
                                        .sources_are_non_negative = true,
                                        .is_physical_mixture = true};

Matrix exponentials(Index samples, Index k) {
  return draw({.sources = k, .samples = samples}).sources;
}

prepare::Frame frame_around(const Matrix& x) {
  const Vector mean = x.colwise().mean();
  const Matrix centred = x.rowwise() - mean.transpose();
  const Matrix covariance = centred.transpose() * centred / static_cast<double>(x.rows());
  prepare::Frame frame{
      .channels = {mean, covariance.diagonal().cwiseSqrt(), covariance, {}, Vector::Ones(x.cols())},
      .excerpt = x.topRows(std::min<Index>(x.rows(), 2000))};
  frame.span = prepare::find_span(frame.channels);
  frame.axes = prepare::principal_axes(frame.span, frame.channels);
  return frame;
}

/// The verdict on explaining x by these columns. Each rank reaches it alone.
Summary verdict_on(const Matrix& x, const Matrix& columns, const methods::Assumptions& assumptions,
                   Summary summary = {}) {
  const prepare::Frame frame = frame_around(x);
  const Matrix centred = x.rowwise() - frame.channels.mean.transpose();
  Matrix unmixing = linalg::pseudo_inverse(columns);
  const Vector deviations =
      (centred * unmixing.transpose()).colwise().norm() / std::sqrt(static_cast<double>(x.rows()));
  unmixing = deviations.cwiseInverse().asDiagonal() * unmixing;
  const Model model{.mixing = to_table(columns * deviations.asDiagonal()),
                    .unmixing = to_table(unmixing),
                    .offset = std::vector<double>(x.cols())};
  with_samples({alone()}, centred, [&](const samples::Samples& samples) {
    const AffineMap readout{unmixing, unmixing * frame.channels.mean};
    verdict::judge(verdict::examine(frame, {model, readout, {}, samples}, assumptions), summary);
    summary.passes = samples.passes();
  });
  return summary;
}

/// Each channel is a source.
Summary verdict_on(const Matrix& sources, const methods::Assumptions& assumptions = {}) {
  return verdict_on(sources, Matrix::Identity(sources.cols(), sources.cols()), assumptions);
}

std::vector<Index> blamed(Summary summary, const std::string& kind) {
  return summary.doubted_sources[kind];
}

Matrix two_columns(double degrees) {
  const double angle = degrees * std::numbers::pi / 180;
  return Matrix{{1, std::cos(angle)}, {0, std::sin(angle)}};
}

TEST(Verdict, FindsNothingAgainstTheTruthAndReadsFewSamples) {
  const Drawn drawn = draw({.sources = 4, .channels = 9, .samples = 200'000, .noise = 0.1});
  for (const methods::Assumptions& assumptions : {{}, non_negative, cone}) {
    const Summary summary = verdict_on(drawn.x, drawn.mixing, assumptions);
    EXPECT_THAT(summary.doubts, IsEmpty());
    EXPECT_LT(summary.passes, 0.05);
  }
}

TEST(Verdict, WantsNonNegativeColumnsOnlyOfNonNegativeData) {
  const Matrix sources = exponentials(5000, 2);
  const auto negative = [&](const Matrix& x, double degrees, const methods::Assumptions& given) {
    return blamed(verdict_on(x, two_columns(degrees), given), "negative_column");
  };
  EXPECT_THAT(negative(sources, 95, non_negative), IsEmpty());
  EXPECT_THAT(negative(sources, 97, non_negative), ElementsAre(1));
  EXPECT_THAT(negative(sources, 97, {}), IsEmpty());
  EXPECT_THAT(negative(sources * two_columns(91).transpose(), 97, non_negative), ElementsAre(1));
  EXPECT_THAT(negative(sources * two_columns(97).transpose(), 97, non_negative), IsEmpty());
}

TEST(Verdict, AllowsForNoiseInTheDataAndInTheColumns) {
  Matrix columns = Matrix::Identity(200, 2);
  const Matrix sources = exponentials(300, 2);
  const Matrix x = sources * columns.transpose() + 0.25 * gaussian(300, 200, 1);
  const Matrix regressed = (linalg::pseudo_inverse(sources) * x).transpose();
  EXPECT_GT(regressed.col(0).cwiseMin(0).norm(), 0.1);
  EXPECT_THAT(blamed(verdict_on(x, regressed, non_negative), "negative_column"), IsEmpty());
  columns(0, 1) = -0.5;
  EXPECT_THAT(blamed(verdict_on(x, columns, non_negative), "negative_column"), ElementsAre(1));
}

TEST(Verdict, DoubtsNearOrOppositeColumnsOnlyIfTheirSourcesCancel) {
  const Matrix independent = exponentials(5000, 2);
  const Matrix trading = independent * Matrix{{1, -0.5}, {-0.5, 1}};
  const Matrix joint = independent * Matrix{{1, 0.5}, {0.5, 1}};
  const auto of = [](const Matrix& sources, double degrees) {
    return verdict_on(sources * two_columns(degrees).transpose(), two_columns(degrees), cone);
  };
  EXPECT_THAT(blamed(of(trading, 2.5), "collapsed"), ElementsAre(0, 1));
  EXPECT_THAT(blamed(of(trading, 3.5), "collapsed"), IsEmpty());
  EXPECT_THAT(of(independent, 2.5).doubts, IsEmpty());
  EXPECT_THAT(blamed(of(joint, 155), "opposed"), ElementsAre(0, 1));
  EXPECT_THAT(of(joint, 145).doubts, IsEmpty());
  EXPECT_THAT(of(independent, 155).doubts, IsEmpty());
}

TEST(Verdict, DoubtsAResidualThatIsNoNoise) {
  const Matrix sources = exponentials(5000, 3);
  const auto doubts = [&](double third, double noise, double baseline) {
    Matrix x = noise * gaussian(5000, 8, 1);
    x.leftCols(3) += sources * Vector{{1, 1, third}}.asDiagonal();
    x.col(7).array() += baseline;
    return verdict_on(x, Matrix::Identity(8, 2), {}).doubts;
  };
  // Of a variance of about 2, 5% is 0.32 squared.
  EXPECT_THAT(doubts(0.28, 0.01, 0), IsEmpty());
  EXPECT_THAT(doubts(0.38, 0.01, 0), ElementsAre(HasSubstr("3 dimensions stand clear")));
  EXPECT_THAT(doubts(0, 0.01, 0.28), IsEmpty());
  EXPECT_THAT(doubts(0, 0.01, 0.38), ElementsAre(HasSubstr("may have a baseline")));
  // The third eigenvalue is 13 and 7 times the noise.
  EXPECT_THAT(doubts(0.7, 0.2, 0), ElementsAre(HasSubstr("3 dimensions stand clear")));
  EXPECT_THAT(doubts(0.7, 0.28, 0), IsEmpty());
}

TEST(Verdict, KnowsThatPrincipalComponentsTakeInNoise) {
  Matrix x = 1.5 * gaussian(5000, 6, 1);
  x.leftCols(2) = exponentials(5000, 2);
  EXPECT_THAT(verdict_on(x, Matrix::Identity(6, 2), {}).doubts, IsEmpty());
}

TEST(Verdict, TellsASecondSideFromABlurredEdge) {
  const Matrix sources = exponentials(3000, 2);
  const auto with_noise = [&](double noise) {
    Matrix noisy = sources;
    noisy.col(1) += noise * gaussian(3000, 1, 1);
    return noisy;
  };
  EXPECT_THAT(verdict_on(with_noise(0.7), non_negative).doubts, IsEmpty());
  EXPECT_THAT(blamed(verdict_on(with_noise(2), non_negative), "below_zero"), ElementsAre(1));
  EXPECT_THAT(verdict_on(with_noise(2)).doubts, IsEmpty());
  // A long lower tail, but of 3% and 8% of the samples.
  for (const Index flipped : {90, 240}) {
    Matrix some = sources;
    some.col(1).head(flipped).array() = -1 - some.col(1).head(flipped).array();
    EXPECT_EQ(blamed(verdict_on(some, non_negative), "below_zero").size(), flipped > 150 ? 1 : 0);
  }
}

TEST(Verdict, DoubtsAPhysicalMixtureOfSignedData) {
  const Matrix sources = exponentials(5000, 2);
  EXPECT_THAT(verdict_on(sources.array() - 0.4, physical).doubts, IsEmpty());
  EXPECT_THAT(verdict_on(sources.array() - 0.8, physical).doubts,
              ElementsAre(HasSubstr("power lies below zero")));
}

TEST(Verdict, WantsAllSourcesButOneToReachZero) {
  const Matrix sources = exponentials(5000, 3);
  const auto lifted = [&](const Vector& floors, const methods::Assumptions& assumptions) {
    return blamed(verdict_on(sources.rowwise() + floors.transpose(), assumptions), "afloat");
  };
  EXPECT_THAT(lifted(Vector{{0.3, 0.3, 5}}, cone), IsEmpty());
  EXPECT_THAT(lifted(Vector{{0.3, 0.7, 5}}, cone), ElementsAre(1, 2));
  EXPECT_THAT(lifted(Vector{{5, 5, 5}}, non_negative), IsEmpty());
}

TEST(Verdict, AllowsOneGaussianSourceAndLooksCloserAtMore) {
  Matrix sources = gaussian(300'000, 3, 1);
  const Matrix skewed = exponentials(300'000, 3);
  sources.col(0) = skewed.col(0);
  EXPECT_THAT(blamed(verdict_on(sources), "gaussian"), ElementsAre(1, 2));
  // A skewness of 0.1 is hidden among a few thousand samples.
  sources.col(1) += 0.4 * skewed.col(1);
  EXPECT_THAT(verdict_on(sources).doubts, IsEmpty());
}

TEST(Verdict, DoubtsCorrelationOnlyIfIndependenceIsAssumedAndChanceIsRuledOut) {
  const auto correlated = [](Index samples, double correlation) {
    Matrix sources = exponentials(samples, 3);
    sources.col(2) += correlation / std::sqrt(1 - correlation * correlation) * sources.col(0);
    return sources;
  };
  EXPECT_THAT(verdict_on(correlated(20'000, 0.25)).doubts, IsEmpty());
  EXPECT_THAT(blamed(verdict_on(correlated(20'000, 0.4)), "dependent"), ElementsAre(0, 2));
  EXPECT_THAT(verdict_on(correlated(20'000, 0.4), cone).doubts, IsEmpty());
  EXPECT_THAT(blamed(verdict_on(correlated(100, 0.4)), "dependent"), IsEmpty());
}

TEST(Verdict, TakesSparseSourcesForNeitherDependentNorExtreme) {
  const Matrix is_active = (gaussian(50'000, 60, 1).array() > 2.4).cast<double>();
  EXPECT_THAT(verdict_on(is_active.cwiseProduct(exponentials(50'000, 60))).doubts, IsEmpty());
}

TEST(Verdict, FindsASourceOfAHandfulOfSamplesAmongMany) {
  for (const Index spikes : {7, 14}) {
    Matrix sources = exponentials(300'000, 2);
    for (Index i = 0; i < spikes; ++i) sources(20'011 * i + 5, 1) = 1e4;
    EXPECT_EQ(blamed(verdict_on(sources), "extreme").size(), spikes < 10 ? 1 : 0);
  }
}

TEST(Verdict, CountsAmbiguityStabilityAndConvergence) {
  const auto of = [](const Summary& summary) {
    return verdict_on(exponentials(2000, 2), Matrix::Identity(2, 2), {}, summary);
  };
  EXPECT_THAT(of({.ambiguity = {4, 24}}).doubts, IsEmpty());
  EXPECT_THAT(blamed(of({.ambiguity = {8, 24}}), "ambiguous"), ElementsAre(1));
  EXPECT_THAT(blamed(verdict_on(exponentials(2000, 3), Matrix::Identity(3, 3), {},
                                {.ambiguity = {0, 0, 35}}),
                     "ambiguous"),
              ElementsAre(2));
  EXPECT_THAT(blamed(of({.stability = {0.75, 0.85}}), "unstable"), ElementsAre(0));
  EXPECT_THAT(of({.termination = Termination::stalled}).doubts, ElementsAre(HasSubstr("stalled")));
}

TEST(Verdict, NamesFewSourcesOrTheExceptions) {
  std::vector<Index> sources(20);
  std::iota(sources.begin(), sources.end(), 0);
  EXPECT_EQ(verdict::name_sources({2}, 3), "source 2");
  EXPECT_EQ(verdict::name_sources(sources, 20), "all sources");
  EXPECT_EQ(verdict::name_sources(sources, 22), "all but sources 20, 21");
  EXPECT_THAT(verdict::name_sources(sources, 100), testing::EndsWith("11 and 8 more"));
}

}  // namespace
}  // namespace orthant::test
