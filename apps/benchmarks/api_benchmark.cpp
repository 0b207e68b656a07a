// Fits and separates samples in memory: api_benchmark FILE K, for a float32 array of two axes.

#include <chrono>
#include <cstdio>
#include <orthant/orthant.hpp>
#include <string>
#include <thread>

int main(int argc, char** argv) try {
  orthant::dedicate_process();
  const auto file = argc == 3 ? orthant::open_array(argv[1]) : nullptr;
  if (!file || file->info().shape.size() != 2 || file->info().type != orthant::value_type_of<float>)
    throw orthant::InputError("usage: api_benchmark FILE K, for a float32 array of two axes");
  const orthant::Shape shape = file->info().shape;
  std::vector<float> samples(shape[0] * shape[1]);
  file->read({{0, 0}, shape}, samples.data());

  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  const orthant::Result result = orthant::fit({}, {{orthant::view_array(samples.data(), shape)}},
                                              {.sources = std::stoi(argv[2])});
  const auto fitted = Clock::now();
  const std::vector<float> sources = orthant::separate(
      result.model, samples, static_cast<int>(std::thread::hardware_concurrency()));
  std::printf("fit %.3f s, separate %.3f s\n",
              std::chrono::duration<double>(fitted - start).count(),
              std::chrono::duration<double>(Clock::now() - fitted).count());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
