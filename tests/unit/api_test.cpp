#include <orthant/orthant.hpp>

#include "metrics/metrics.hpp"
#include "simulate/mixture.hpp"
#include "support.hpp"

namespace orthant::test {
namespace {

TEST(Api, SeparatesWithTheSameBitsHoweverSamplesAreSpread) {
  constexpr Index count = 20'011;
  const simulate::Mixture mixture({.sources = 3, .channels = 5, .samples = count});
  const std::vector<float> all = draw_channels(mixture, 0, count);
  const Result serial = fit(MPI_COMM_SELF, all, 5);
  EXPECT_EQ(serial.summary.termination, Termination::converged);
  EXPECT_LT(metrics::amari_distance(to_matrix(serial.model.unmixing) * to_matrix(mixture.mixing())),
            0.01);
  const std::vector<float> sources = separate(serial.model, all);
  EXPECT_EQ(sources.size(), 3 * count);
  EXPECT_GT(*std::min_element(sources.begin(), sources.end()), -0.1);

  // An empty first rank, and a rank whose few samples all lie inside another's block.
  for (const auto& cuts : {std::vector<Index>{0, 0, 7777}, {0, 600, 610}}) {
    const int rank = world().rank();
    const Index end = rank + 1 == world().size() ? count : cuts[rank + 1];
    const Result spread = fit(MPI_COMM_WORLD, draw_channels(mixture, cuts[rank], end), 5);
    EXPECT_EQ(spread.model.unmixing.values, serial.model.unmixing.values);
    EXPECT_EQ(spread.summary.history.at("objective"), serial.summary.history.at("objective"));
  }
}

TEST(Api, ThrowsOnEveryRankWhenOneHasRaggedSamples) {
  const std::vector<double> values(world().rank() + 1 == world().size() ? 7 : 6, 1.0);
  EXPECT_THROW(fit(MPI_COMM_WORLD, values, 3), InputError);
}

}  // namespace
}  // namespace orthant::test
