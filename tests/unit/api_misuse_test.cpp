// The library under callers who slip, nest calls, or call from several threads.

#include <gmock/gmock.h>

#include <filesystem>
#include <future>

#include "support.hpp"

namespace orthant::test {
namespace {

using testing::HasSubstr;

TEST(Misuse, OwnSamplesThatAreNotDeclaredSpreadAreRefused) {
  if (world().size() == 1) GTEST_SKIP();
  const auto seed = static_cast<std::uint64_t>(world().rank());
  for (const Index samples : {3000, 3000 + world().rank()})
    EXPECT_THAT(refusal([&] { fit_of(draw({.samples = samples, .seed = seed}).x); }),
                HasSubstr("is_spread"));
}

TEST(Misuse, BatchesMayBeWantedOnOneRankOnly) {
  const Matrix x = draw({.samples = 9000}).x;
  for (const bool is_spread : {false, true}) {
    Input input = input_of(x);
    input.is_spread = is_spread;
    std::atomic<Index> count = 0;
    Output output;
    if (world().is_root()) output.on_batch = [&](const Batch& batch) { count += batch.samples; };
    fit(world().communicator(), input, {}, output);
    EXPECT_EQ(count > 0, world().is_root());
  }
}

TEST(Misuse, EachJobAsksACallbackAfresh) {
  Matrix x;
  const Input input{
      {callback_array({.shape = {3000, 4}, .type = value_type_of<double>, .chunks = {1000, 4}},
                      [&](const Box& box, void* to) {
                        if (x.size() == 0) throw 0;
                        input_of(x).arrays[0].array->read(box, to);
                      })}};
  EXPECT_THROW(fit(world().communicator(), input), Error);
  for (const std::uint64_t seed : {1, 2}) {
    x = draw({.samples = 3000, .seed = seed}).x;
    EXPECT_EQ(fit(world().communicator(), input).model.mixing.values,
              fit_of(x).model.mixing.values);
  }
}

TEST(Misuse, ACallbackMayCallTheLibrary) {
  const Matrix x = draw({.samples = 200'000}).x;
  const Model model = fit_of(x).model;
  const Input nested{
      {callback_array({{200'000, 4}, value_type_of<double>}, [&](const Box& box, void* to) {
        separate(model, std::vector<double>(4));
        input_of(x).arrays[0].array->read(box, to);
      })}};
  EXPECT_LT(largest(x - collect(200'000, 4,
                                [&](const Output& output) {
                                  rebuild(world().communicator(), model, nested, {.keep = {{0, 3}}},
                                          {.threads = 2}, output);
                                })),
            1e-4);
}

TEST(Misuse, ADamagedModelOnOneRankIsRefusedOnAll) {
  const Matrix x = draw({.sources = 2, .channels = 3, .samples = 1000, .noise = 0.1}).x;
  const Model sound = fit_of(x, {.method = Method::noisy, .sources = 2}).model;
  using Damage = std::pair<const char*, void (*)(Model&)>;
  for (const Damage& damage : std::vector<Damage>{
           {"mixing", [](Model& m) { m = {}; }},
           {"unmixing", [](Model& m) { std::swap(m.unmixing.rows, m.unmixing.columns); }},
           {"offset", [](Model& m) { m.offset[1] = std::nan(""); }},
           {"deviation", [](Model& m) { m.deviation[0] = 0; }},
           {"priors", [](Model& m) { m.noisy.reset(); }},
           {"priors", [](Model& m) { m.noisy->priors[0].means.pop_back(); }},
           {"noise", [](Model& m) { m.noisy->noise_covariance.values[2] = -1; }}}) {
    Model model = sound;
    if (world().rank() + 1 == world().size()) damage.second(model);
    EXPECT_THAT(refusal([&] { apply(world().communicator(), model, input_of(x)); }),
                HasSubstr(damage.first));
  }
  EXPECT_THROW(view_array<float>(nullptr, {3, 4}), InputError);
  EXPECT_THROW(callback_array({{3, 4}}, nullptr), InputError);
}

#if ORTHANT_WITH_HDF5
TEST(Misuse, AnInputStaysProtectedInAnotherWorkingFolder) {
  const Folder folder;
  const Communicator& comm = world().communicator();
  const std::filesystem::path start = std::filesystem::current_path();
  std::filesystem::current_path(folder / ".");
  write_mixture(comm, {.samples = 2000}, {}, {.path = "x.h5"});
  const Input input{{open_array("x.h5")}};
  fit(comm, input, {}, {.path = "r.h5"});
  Result result = load(comm, "r.h5");
  std::filesystem::current_path(start);
  EXPECT_THAT(refusal([&] {
                fit(comm, input, {}, {folder / "x.h5", true});
              }),
              HasSubstr("an input"));
  EXPECT_THAT(refusal([&] { save(comm, result, {folder / "r.h5", true}); }), HasSubstr("an input"));
  result.model.whitening = {};
  save(comm, result, {folder / "s.h5"});
  EXPECT_EQ(load(comm, folder / "s.h5").model.mixing.values, result.model.mixing.values);
}

TEST(Misuse, ThreadsMayFitFilesAtOnce) {
  const Folder folder;
  write_mixture(world().communicator(), {.samples = 2000}, {}, {.path = folder / "x.h5"});
  const std::vector<double> wanted = fit({}, {{folder / "x.h5"}}).model.mixing.values;
  const auto work = [&](int thread) {
    const std::string path = folder / (std::to_string(2 * world().rank() + thread) + ".h5");
    for (int round = 0; round < 20; ++round) {
      fit({}, {{folder / "x.h5"}}, {}, {path, true});
      EXPECT_EQ(load({}, path).model.mixing.values, wanted);
    }
  };
  std::future<void> other = std::async(std::launch::async, work, 1);
  work(0);
  other.get();
}
#endif

}  // namespace
}  // namespace orthant::test
