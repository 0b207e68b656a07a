#include <atomic>

#include "pipeline/fit.hpp"
#include "simulate/mixture.hpp"
#include "support.hpp"

namespace orthant::test {
namespace {

struct Case {
  const char* name;
  const char* distribution;
  Options options;
};

/// Stops a fit at its `patience`-th look at the signal, again and again, and returns its result
/// and the stops that it took. Each resumption sees only what the checkpoint holds.
std::pair<Result, int> fit_in_pieces(const samples::Source& source, Options options, int patience) {
  pipeline::Checkpoint saved;
  for (int stops = 0;; ++stops) {
    pipeline::Checkpointer checkpointer(
        "test", saved, [&](const pipeline::Checkpoint& now) { saved = now; }, 0.0);
    // Repeated work does not count, so every piece gains.
    std::atomic<int> looks = 0;
    options.should_stop = [&] { return checkpointer.has_gained() && ++looks > patience; };
    try {
      return {pipeline::fit(pipeline::make_team(world(), options), source, options, checkpointer)
                  .result,
              stops};
    } catch (const Stopped&) {
      continue;
    }
  }
}

TEST(Checkpoint, AFitStoppedEveryFewPassesEndsWithTheSameBits) {
  using enum Optimizer;
  const auto noisy = [](Optimizer optimizer) {
    return Options{.method = Method::noisy, .optimizer = optimizer, .max_iterations = 40};
  };
  Options constrained = noisy(lbfgs);
  constrained.noise = NoiseModel::diagonal;
  constrained.positive_mixing = true;
  const std::vector<Case> cases{
      {"auto", "exponential", {}},
      {"signed", "laplace", {}},
      {"paper", "exponential", {.refinement = Refinement::none}},
      {"gradient", "exponential", {.optimizer = gradient, .max_iterations = 30}},
      {"pca", "exponential", {.optimizer = pca, .max_iterations = 30}},
      {"fastica", "uniform", {.method = Method::ica, .optimizer = fastica}},
      {"restarts", "laplace", {.method = Method::ica, .restarts = 3}},
      {"subspace", "laplace", {.method = Method::ica, .eigensolver = Eigensolver::subspace}},
      {"noisy", "laplace", noisy(lbfgs)},
      {"constrained", "exponential", constrained},
      {"em", "laplace", noisy(em)},
      {"adaptive-em", "laplace", noisy(adaptive_em)},
      {"bfgs", "laplace", noisy(bfgs)},
      {"vb-em", "laplace", noisy(vb_em)}};
  for (Case test : cases) {
    SCOPED_TRACE(test.name);
    constexpr Index count = 5000;
    const simulate::Mixture mixture({.sources = 3,
                                     .channels = 6,
                                     .samples = count,
                                     .distributions = {test.distribution},
                                     .noise = 0.05});
    const std::vector<float> values = draw_channels(mixture, 0, world().is_root() ? count : 0);
    const samples::MemorySource source(
        world(), {values.data(), Precision::float32, 6, std::ssize(values) / 6});
    test.options.sources = 3;
    test.options.threads = 1;
    const auto [whole, no_stops] = fit_in_pieces(source, test.options, 1'000'000'000);
    const auto [pieced, stops] = fit_in_pieces(source, test.options, 4);
    EXPECT_EQ(no_stops, 0);
    EXPECT_GT(stops, 0);
    EXPECT_EQ(pieced.model.unmixing.values, whole.model.unmixing.values);
    EXPECT_EQ(pieced.summary.history.at("objective"), whole.summary.history.at("objective"));
    EXPECT_EQ(pieced.summary.history.at("passes"), whole.summary.history.at("passes"));
    EXPECT_EQ(pieced.summary.iterations, whole.summary.iterations);
    EXPECT_EQ(pieced.summary.notes, whole.summary.notes);
    EXPECT_EQ(pieced.summary.stability, whole.summary.stability);
  }
}

}  // namespace
}  // namespace orthant::test
