#include <gmock/gmock.h>

#include <atomic>
#include <numbers>

#include "linalg/dense.hpp"
#include "support.hpp"

namespace orthant::test {
namespace {

using testing::HasSubstr;

const Communicator& all_ranks() { return world().communicator(); }

Matrix sources_of(const Model& model, const Input& input, Index count) {
  return collect(count, model.mixing.columns,
                 [&](const Output& output) { apply(all_ranks(), model, input, {}, output); });
}

/// The largest distance of a true source, at unit variance, from its nearest estimate.
double worst_miss(const Matrix& estimates, const Matrix& truth) {
  double worst = 0;
  for (const auto& source : truth.colwise()) {
    const double deviation = std::sqrt((source.array() - source.mean()).square().mean());
    worst = std::max(worst, (estimates.colwise() - source / deviation).colwise().norm().minCoeff());
  }
  return worst / std::sqrt(truth.rows());
}

TEST(Api, GivesTheTrueSourcesByEveryRoute) {
  const Drawn drawn = draw({.sources = 3, .channels = 5, .samples = 20'011});
  Result result;
  const Matrix streamed = collect(20'011, 3, [&](const Output& output) {
    result = fit(all_ranks(), input_of(drawn.x), {}, output);
  });
  EXPECT_EQ(result.summary.termination, Termination::converged);
  EXPECT_LT(worst_miss(streamed, drawn.sources), 0.005);
  EXPECT_LT(largest(sources_of(result.model, input_of(drawn.x), 20'011) - streamed), 1e-5);
  const std::vector<double> separated = separate(result.model, to_table(drawn.x).values, 2);
  EXPECT_LT(largest(to_matrix({20'011, 3, separated}) - streamed), 1e-5);
}

TEST(Api, HasTheSameBitsHoweverSamplesAreSpread) {
  constexpr Index count = 20'011;
  const Matrix x = draw({.sources = 3, .channels = 5, .samples = count}).x;
  Table sources{count, 3, std::vector<double>(3 * count)};
  const Result serial =
      fit({}, input_of(x), {}, {.on_batch = copy_into(std::span(sources.values))});
  // An empty first rank, and a rank whose few samples all lie inside another's block.
  for (const auto& cuts : {std::vector<Index>{0, 0, 7777}, {0, 600, 610}}) {
    const int rank = world().rank();
    const Index own = (rank + 1 == world().size() ? count : cuts[rank + 1]) - cuts[rank];
    const Matrix part = x.middleRows(cuts[rank], own);
    Input input = input_of(part);
    input.is_spread = true;
    std::vector<double> own_sources(3 * own);
    const Result spread =
        fit(all_ranks(), input, {}, {.on_batch = copy_into(std::span(own_sources))});
    EXPECT_EQ(spread.model.unmixing.values, serial.model.unmixing.values);
    EXPECT_EQ(spread.summary.history.at("objective"), serial.summary.history.at("objective"));
    EXPECT_EQ(own_sources, to_table(to_matrix(sources).middleRows(cuts[rank], own)).values);
#if ORTHANT_WITH_MPI
    EXPECT_EQ(fit(MPI_COMM_WORLD, to_table(part).values, 5).model.unmixing.values,
              serial.model.unmixing.values);
#endif
  }
}

TEST(Api, HasTheSameBitsHoweverSamplesAreHeld) {
  constexpr Index count = 6000;
  const Matrix x = (500 * draw({.sources = 3, .samples = count}).x).array().round();
  const std::vector<double> wanted = fit_of(x).model.unmixing.values;
  const auto expect_same = [&](const Input& input) {
    EXPECT_EQ(fit(all_ranks(), input).model.unmixing.values, wanted);
  };
  const Eigen::MatrixX<std::int16_t> shorts = x.cast<std::int16_t>();
  expect_same({{view_array(shorts.data(), {3, 60, 100})}, std::vector<Index>{0}});
  const Matrix backwards = x.colwise().reverse();
  expect_same({{view_array(&backwards(count - 1, 0), {count, 3}, {-8, 8 * count})}});
  const Matrix head = x.topRows(1234);
  const Matrix tail = x.bottomRows(count - 1234);
  expect_same({{input_of(head).arrays[0], input_of(tail).arrays[0]}});
  expect_same({{view_array(&x(0, 0), {count}), view_array(&x(0, 1), {count}),
                view_array(&x(0, 2), {count})},
               std::vector<Index>{},
               Join::channels});
  const auto array = input_of(x).arrays[0].array;
  for (const Shape& chunks : {Shape{}, Shape{700, 2}}) {
    expect_same(
        {{callback_array({.shape = {count, 3}, .type = value_type_of<double>, .chunks = chunks},
                         [&](const Box& box, void* to) { array->read(box, to); })}});
  }
}

TEST(Api, LeavesOutWhatTheMasksAndChannelsSay) {
  const Drawn drawn = draw({.sources = 2, .channels = 3, .samples = 9000});
  Matrix x = drawn.x;
  x.topRows(2000) = 5 * gaussian(2000, 3, 1);
  x.col(2) = gaussian(9000, 1, 2);
  std::vector<std::uint8_t> has_value(9000, 1);
  std::vector<float> is_fitted(9000, 1);
  std::fill_n(has_value.begin(), 1000, 0);
  std::fill_n(is_fitted.begin() + 1000, 1000, 0);
  Input input = input_of(x);
  input.masks = {view_array(has_value.data(), {9000})};
  input.fit_masks = {view_array(is_fitted.data(), {9000})};
  input.channels = {{0, 1}};
  const Matrix sources =
      collect(9000, 2, [&](const Output& output) { fit(all_ranks(), input, {}, output); });
  EXPECT_TRUE(sources.topRows(1000).array().isNaN().all());
  EXPECT_TRUE(sources.bottomRows(8000).allFinite());
  EXPECT_LT(worst_miss(sources.bottomRows(7000), drawn.sources.bottomRows(7000)), 0.005);
}

TEST(Api, RebuildsFromTheChosenSources) {
  const Matrix x = draw({.sources = 3, .channels = 4, .samples = 5000}).x;
  const Model model = fit_of(x).model;
  const Matrix second =
      sources_of(model, input_of(x), 5000).col(1) * to_matrix(model.mixing).col(1).transpose();
  const auto rebuilt = [&](const Blend& blend) {
    return collect(5000, 4, [&](const Output& output) {
      rebuild(all_ranks(), model, input_of(x), blend, {}, output);
    });
  };
  EXPECT_LT(largest(rebuilt({.drop = {{1, 1}}}) + second - x), 1e-4);
  EXPECT_LT(largest((rebuilt({.keep = {{1, 1}}}) - second).rowwise() -
                    to_vector(model.offset).transpose()),
            1e-4);
}

TEST(Api, GivesTheGaussianModelsLikelihoodAndMeansWithAndWithoutGaps) {
  Matrix x = draw({.sources = 2, .channels = 5, .samples = 2000, .noise = 0.3}).x;
  const Model model =
      fit_of(x, {.method = Method::noisy, .sources = 2, .priors = {"gaussian"}}).model;
  const Matrix a = to_matrix(model.mixing);
  const Matrix covariance =
      a * a.transpose() +
      Matrix(to_vector(model.noisy.value().noise_covariance.values).asDiagonal());
  for (const bool has_gaps : {false, true}) {
    double sum = 0;
    Matrix means(2000, 2);
    for (Index t = 0; t < 2000; ++t) {
      std::vector<Index> seen{0, 1, 2, 3, 4};
      if (has_gaps && t % 3 == 0) x(t, t % 5) = std::nan("");
      std::erase_if(seen, [&](Index j) { return std::isnan(x(t, j)); });
      const Vector centred = Vector(x.row(t).transpose() - to_vector(model.offset))(seen);
      const Vector pull = linalg::inverse(covariance(seen, seen)) * centred;
      sum -= centred.dot(pull) +
             linalg::log_abs_determinant(2 * std::numbers::pi * covariance(seen, seen));
      means.row(t) = pull.transpose() * a(seen, Eigen::indexing::all);
    }
    EXPECT_NEAR(apply(all_ranks(), model, input_of(x)).log_likelihood.value_or(0), sum / 4000,
                1e-5);
    EXPECT_LT(largest(to_matrix({2000, 2, separate(model, to_table(x).values)}) - means), 1e-6);
  }
}

TEST(Api, ThrowsOnEveryRankForTheTroubleOfOne) {
  const bool is_last = world().rank() + 1 == world().size();
  const Matrix x = draw({.sources = 3, .samples = 30'000}).x;
  const auto fail = [&](const auto&...) {
    if (is_last) throw InputError("the caller's trouble");
  };
  EXPECT_THAT(refusal([&] { fit(all_ranks(), input_of(x), {}, {.on_batch = fail}); }),
              HasSubstr("the caller's trouble"));
  const Input failing{{callback_array({{30'000, 3}}, [&](const Box& box, void* values) {
    fail();
    std::fill_n(static_cast<float*>(values), box.extent[0] * box.extent[1], 1);
  })}};
  EXPECT_THAT(refusal([&] { fit(all_ranks(), failing); }), HasSubstr("the caller's trouble"));
  EXPECT_THROW(fit_of(x, {.should_stop = [&] { return is_last; }}), Stopped);
#if ORTHANT_WITH_MPI
  EXPECT_THROW(fit(MPI_COMM_WORLD, std::vector<double>(is_last ? 7 : 6, 1.0), 3), InputError);
#endif
}

TEST(Api, RefusesOptionsThatContradictTheStart) {
  const Drawn drawn = draw({.sources = 3, .channels = 4, .samples = 500});
  const Table start = to_table(drawn.mixing);
  const Options few_priors{
      .method = Method::noisy, .priors = {"laplace", "laplace"}, .initial_mixing = start};
  EXPECT_THAT(refusal([&] { fit_of(drawn.x, few_priors); }), HasSubstr("`priors`"));
  EXPECT_THAT(refusal([&] { fit_of(drawn.x, {.variance_share = 0.5, .initial_mixing = start}); }),
              HasSubstr("`variance_share`"));
}

TEST(Api, GivesEachCountOfSourcesItsOwnIterations) {
  const Matrix x = draw({.sources = 4,
                         .channels = 8,
                         .samples = 3000,
                         .distributions = {"laplace"},
                         .noise = 0.2})
                       .x;
  Options options{.method = Method::noisy, .sources = 2, .most_sources = 5, .priors = {"laplace"}};
  const Summary free = fit_of(x, options).summary;
  // Enough for any one count, but not for all.
  options.max_iterations = free.iterations * 2 / 3;
  EXPECT_EQ(fit_of(x, options).summary.selection, free.selection);
  options.max_iterations = 2;
  EXPECT_EQ(fit_of(x, options).summary.termination, Termination::iteration_limit);
}

#if ORTHANT_WITH_HDF5
TEST(Api, LoadsWhatItSaved) {
  const Matrix x = draw({.sources = 2, .channels = 3, .samples = 3000, .noise = 0.1}).x;
  for (const Method method : {Method::nonneg, Method::noisy, Method::ica}) {
    const Folder folder;
    const Result result = fit_of(x, {.method = method, .sources = 2, .restarts = 2});
    save(all_ranks(), result, {.path = folder / "a.h5"});
    const Result loaded = load(all_ranks(), folder / "a.h5");
    EXPECT_EQ(loaded.model.method, method);
    EXPECT_EQ(sources_of(loaded.model, input_of(x), 3000),
              sources_of(result.model, input_of(x), 3000));
    EXPECT_EQ(loaded.summary.history, result.summary.history);
    EXPECT_EQ(loaded.summary.figures, result.summary.figures);
    EXPECT_EQ(loaded.summary.choices, result.summary.choices);
    EXPECT_EQ(loaded.summary.notes, result.summary.notes);
    EXPECT_EQ(loaded.summary.stability, result.summary.stability);
    EXPECT_THAT(refusal([&] { save(all_ranks(), result, {.path = folder / "a.h5"}); }),
                HasSubstr("`force`"));
  }
}

TEST(Api, ACallersCoordinatesChooseChannelsAndAreSaved) {
  const Table x = to_table(draw({.sources = 2, .channels = 4, .samples = 1000}).x);
  ArrayInfo info{.shape = {1000, 4},
                 .type = value_type_of<double>,
                 .coordinates = {Coordinate{"time", "s", {}, 2, 0.5},
                                 Coordinate{"wavelength", "nm", {}, 400, 100}}};
  const Result result =
      fit(all_ranks(), {.arrays = {view_array(x.values.data(), info)}, .named_channels = "0.5um-"},
          {.sources = 2});
  EXPECT_THAT(result.model.channels_used, testing::ElementsAre(0, 1, 1, 1));
  const Folder folder;
  save(all_ranks(), result, {.path = folder / "a.h5"});
  const Reading reading = load(all_ranks(), folder / "a.h5").model.reading;
  EXPECT_EQ(reading.channel_coordinate.value().at(3), 700);
  EXPECT_EQ(reading.channel_coordinate.value().unit, "nm");
  EXPECT_EQ(reading.sample_coordinates.at(0).value().at(10), 7);

  info.coordinates[1] = Coordinate{.values = {1, 2}};
  EXPECT_THAT(refusal([&] { fit(all_ranks(), {{view_array(x.values.data(), info)}}, {}); }),
              HasSubstr("coordinates do not go with the shape"));
}
#endif

}  // namespace
}  // namespace orthant::test
