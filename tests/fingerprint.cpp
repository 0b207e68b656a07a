// Prints a digest of each method's model and sources. Builds that differ only in their optional
// libraries must print the same.

#include <cstdio>
#include <orthant/orthant.hpp>
#include <random>
#include <string_view>

namespace {

std::size_t digest(const std::vector<double>& values) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)});
}

}  // namespace

int main() {
  constexpr orthant::Index count = 50'000;
  std::mt19937 random(1);
  std::exponential_distribution<float> source;
  std::normal_distribution<float> noise(0, 0.05F);
  std::vector<float> x;
  for (orthant::Index t = 0; t < count; ++t) {
    const float a = source(random);
    const float b = source(random);
    for (const float value : {2 * a + b, a + 3 * b, a - b}) x.push_back(value + noise(random));
  }
#define ORTHANT_LISTED(name) orthant::Method::name,
  for (const orthant::Method method : {ORTHANT_METHODS(ORTHANT_LISTED)}) {
    std::vector<double> sources(2 * count);
    const orthant::Result result = orthant::fit(
        {}, {{orthant::view_array(x.data(), {count, 3})}}, {.method = method, .sources = 2},
        {.on_batch = orthant::copy_into(std::span(sources))});
    std::printf("%016zx %016zx\n", digest(result.model.mixing.values), digest(sources));
  }
}
