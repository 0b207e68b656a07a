#include "samples/samples.hpp"

#include <orthant/error.hpp>

#include "io/joined_source.hpp"
#include "prepare/survey.hpp"
#include "samples/pass.hpp"
#include "support.hpp"

namespace orthant::test {
namespace {

TEST(Pass, HasTheSameBitsOnAnyTeam) {
  for (const Index count : {2, 700, 40'001}) {
    const Matrix values = gaussian(count, 5, 3);
    const kernels::NegativeSums request{linear_map(gaussian(5, 5, 4))};
    const auto sums = [&](const parallel::Ranks& comm, int threads) {
      const samples::Store store = make_store(comm, values, Precision::float32);
      return samples::Backend().sum({comm, threads}, samples::Selection(store), request);
    };
    EXPECT_EQ(sums(world(), 2), sums(alone(), 1));
  }
}

TEST(Subsets, HaveTheSameSamplesOnAnyTeamAndCoverOrderedData) {
  const Matrix ramp = Vector::LinSpaced(100'003, 0, 1);
  const auto subset_mean = [&](const parallel::Ranks& comm) {
    double mean = 0;
    with_samples({comm, 2}, ramp, [&](const samples::Samples& all) {
      const samples::Samples subset = all.subset(3000);
      EXPECT_EQ(subset.count(), 100'003 / 33);
      mean = subset.moments().mean(0);
      EXPECT_NEAR(all.passes(), 1.0 / 33, 1e-4);
    });
    comm.broadcast(mean);
    return mean;
  };
  EXPECT_EQ(subset_mean(world()), subset_mean(alone()));
  EXPECT_NEAR(subset_mean(world()), 0.5, 1e-3);
}

TEST(Selections, PickAndHoldOutWhatTheRuleSays) {
  const Matrix ramp = Vector::LinSpaced(10'000, 0, 9999);
  with_samples({world(), 2}, ramp, [](const samples::Samples& all) {
    const kernels::Rule below_100{AffineMap{Matrix::Ones(1, 1), Vector::Constant(1, -99.5)}};
    const auto set = all.working_set(below_100, 0.01);
    EXPECT_EQ(set->gather(), Vector::LinSpaced(100, 0, 99));
    EXPECT_DOUBLE_EQ(set->moments().mean(0), 4950.0 / 10'000);
    const samples::Samples rest = all.without(below_100);
    EXPECT_EQ(rest.held_out(), 100);
    EXPECT_DOUBLE_EQ(rest.moments().mean(0), 5049.5);
    EXPECT_DOUBLE_EQ(all.moments().mean(0), 4999.5);
    const samples::Samples most =
        all.working_set({AffineMap{Matrix::Ones(1, 1), Vector::Constant(1, -0.5)}}, 0.01).value();
    EXPECT_EQ(most.description().find("1/0"), std::string::npos);
  });
}

TEST(RunOnRoot, StrandsNoRankWhenTheMethodThrows) {
  const auto failing = [](const samples::Samples& all) {
    const samples::Samples subset = all.subset(100);
    throw InputError(subset.description());
  };
  EXPECT_THROW(with_samples({world(), 1}, gaussian(5000, 2, 0), failing), InputError);
}

TEST(Survey, KeepsItsDigitsWhenTheFirstSamplesMislead) {
  Matrix values = gaussian(3000, 3, 5);
  const Vector deviation =
      (values.bottomRows(2900).rowwise() - values.bottomRows(2900).colwise().mean())
          .colwise()
          .norm() /
      std::sqrt(2900);
  values.col(0).array() += 1e9;
  values.col(1) *= 1e-100;
  values.topRows(100).setConstant(std::nan(""));
  const io::JoinedSource source(input_of(values), world().rank(), world().size());
  const prepare::Survey survey = prepare::survey({world(), 1}, source, nullptr);
  EXPECT_EQ(survey.valid_samples, 2900);
  EXPECT_NEAR(survey.deviation()(0), deviation(0), 1e-7);
  EXPECT_NEAR(survey.deviation()(1) * 1e100, deviation(1), 1e-12);
  EXPECT_NEAR(survey.deviation()(2), deviation(2), 1e-12);
}

}  // namespace
}  // namespace orthant::test
