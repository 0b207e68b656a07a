#include <atomic>

#include "support.hpp"

#if ORTHANT_WITH_HDF5
namespace orthant::test {
namespace {

struct Case {
  const char* name;
  const char* distribution;
  Options options;
};

/// Stops a fit a few steps of its search after each start, until it ends. Returns its result, and
/// the stops that it took.
std::pair<Result, Index> fit_in_pieces(const Matrix& x, Options options, Index most_stops) {
  const Folder folder;
  options.checkpoint = folder / "fit.ckpt";
  options.checkpoint_interval = 0;
  std::atomic<int> steps;
  options.on_iteration = [&](const Iteration& /*step*/) { ++steps; };

  for (Index stops = 0; stops < most_stops; ++stops) {
    try {
      steps = 0;
      options.should_stop = [&] { return steps >= (stops == 0 ? 1 : 4); };
      return {fit_of(x, options), stops};
    } catch (const Stopped&) {
      continue;
    }
  }
  return {{}, most_stops};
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
    const Matrix x = draw({3, 6, 5000, {test.distribution}, 3, 0.05}).x;
    test.options.sources = 3;
    test.options.threads = 1;
    const Result whole = fit_of(x, test.options);
    auto [pieced, stops] = fit_in_pieces(x, test.options, 200);
    EXPECT_GT(stops, 0);
    EXPECT_EQ(pieced.model.unmixing.values, whole.model.unmixing.values);
    EXPECT_EQ(pieced.summary.history["objective"], whole.summary.history.at("objective"));
    EXPECT_EQ(pieced.summary.history["passes"], whole.summary.history.at("passes"));
    EXPECT_EQ(pieced.summary.iterations, whole.summary.iterations);
    EXPECT_EQ(pieced.summary.notes, whole.summary.notes);
    EXPECT_EQ(pieced.summary.stability, whole.summary.stability);
  }
}

}  // namespace
}  // namespace orthant::test
#endif
