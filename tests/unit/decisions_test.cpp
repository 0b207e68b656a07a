// What a fit decides by itself, on mixtures whose truth leaves no doubt.

#include "metrics/metrics.hpp"
#include "support.hpp"

namespace orthant::test {
namespace {

double amari(const Result& result, const Matrix& mixing) {
  return metrics::amari_distance(to_matrix(result.model.unmixing) * mixing);
}

TEST(SourceCount, IsTheRankOrWhatStandsAboveTheNoise) {
  for (const Index k : {2, 5}) {
    for (const double noise : {0.0, 0.01, 0.1}) {
      for (const char* kind : {"exponential", "laplace"}) {
        const Recipe recipe{k, 12, 20'000, {kind}, 3, noise, 0, static_cast<std::uint64_t>(k)};
        EXPECT_EQ(fit_of(draw(recipe).x).model.mixing.columns, k) << kind << ", noise " << noise;
      }
    }
  }
  EXPECT_EQ(fit_of(draw({.sources = 6, .samples = 20'000}).x).model.mixing.columns, 6);
}

TEST(SourceCount, HoldsTheWantedShareOfTheVariance) {
  const Matrix x = draw({.sources = 3}).sources * Vector{{3, 2, 1}}.asDiagonal();
  // The shares are 9, 13 and 14 fourteenths.
  for (const auto& [share, k] : {std::pair(0.6, 1), {0.7, 2}, {0.9, 2}, {0.95, 3}})
    EXPECT_EQ(fit_of(x, {.variance_share = share}).model.mixing.columns, k);
}

TEST(Screening, HoldsOutSpikesAndClippedSamplesAndNothingElse) {
  const Drawn drawn = draw({.sources = 3, .samples = 30'000});
  const Summary clean = fit_of(drawn.x).summary;
  EXPECT_EQ(clean.outliers + clean.saturated_samples, 0);

  Matrix spiked = drawn.x;
  for (Index i = 0; i < 12; ++i) spiked(2000 * i + 5, i % 3) += 1e4;
  const Result without_spikes = fit_of(spiked);
  EXPECT_EQ(without_spikes.summary.outliers, 12);
  EXPECT_LT(amari(without_spikes, drawn.mixing), 0.003);

  const Matrix mixing = Matrix::Identity(3, 3) + Matrix::Constant(3, 3, 0.4);
  const Matrix clipped = (drawn.sources * mixing).cwiseMin(6);
  const Result without_clipped = fit_of(clipped);
  EXPECT_EQ(without_clipped.summary.saturated_samples,
            (clipped.array() == 6).rowwise().any().count());
  EXPECT_LT(amari(without_clipped, mixing), 0.01);
}

TEST(Refinement, FindsFloorsSignsAndConesWhereTheyAre) {
  const auto expect_choice = [](const Drawn& drawn, const std::string& choice, double error) {
    const Result result = fit_of(drawn.x);
    EXPECT_EQ(result.summary.choices.at("refinement"), choice);
    EXPECT_LT(amari(result, drawn.mixing), error) << choice;
  };
  expect_choice(draw({.sources = 4, .baseline = 2}), "floor", 0.002);
  expect_choice(draw({.sources = 4, .distributions = {"laplace"}}), "ica", 0.01);
  // A brightness that all sources share makes them dependent.
  Drawn shaded = draw({.sources = 3, .distributions = {"uniform"}});
  shaded.x = draw({.sources = 1, .seed = 1}).sources.col(0).asDiagonal() * shaded.x;
  expect_choice(shaded, "cone", 0.01);
}

}  // namespace
}  // namespace orthant::test
