#include <cmath>
#include <limits>
#include <orthant/error.hpp>

#include "parallel/threads.hpp"
#include "support.hpp"

namespace orthant::test {
namespace {

double order_free_total(const std::vector<double>& terms) {
  parallel::OrderFreeSum sum(1);
  for (const double& term : terms) sum.add({&term, 1});
  return sum.values()[0];
}

TEST(OrderFreeSum, HasTheSameBitsForAnyOrderAndGrouping) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    Random draws = random(seed);
    std::vector<double> terms(300);
    long double exact = 0;
    double biggest = 0;
    for (double& term : terms) {
      term = draws.normal() * std::exp2(4.0 * static_cast<double>(seed) * draws.uniform() - 90);
      exact += term;
      biggest = std::max(biggest, std::abs(term));
    }
    const double total = order_free_total(terms);
    EXPECT_NEAR(total, static_cast<double>(exact), 300 * 0x1p-52 * biggest);

    std::sort(terms.begin(), terms.end());
    parallel::OrderFreeSum spread(1);
    for (std::size_t i = world().rank(); i < terms.size(); i += world().size())
      spread.add({&terms[i], 1});
    world().sum(spread);
    EXPECT_EQ(spread.values()[0], total);
  }
}

TEST(OrderFreeSum, ReturnsOneTermExactlyAndFlagsInfinity) {
  for (const double term : {0.0, -1.0 / 3, 5e-324, -2e-310, 1.7e308, 0x1p32, 0x1p31 + 0.25})
    EXPECT_EQ(order_free_total({term}), term);
  EXPECT_TRUE(std::isnan(order_free_total({1, std::numeric_limits<double>::infinity(), 2})));
}

TEST(Ranks, GivesEveryRankTheErrorOfOne) {
  try {
    world().fail_together([] {
      if (world().rank() == world().size() - 1) throw InputError("the last rank's trouble");
    });
    ADD_FAILURE() << "nothing was thrown";
  } catch (const InputError& error) {
    EXPECT_STREQ(error.what(), "the last rank's trouble");
  }
}

TEST(Ranks, BroadcastsNestedValues) {
  using Value = std::map<std::string, std::optional<std::variant<int, std::vector<std::string>>>>;
  const Value sent{{"a", 3}, {"b", std::nullopt}, {"c", std::vector<std::string>{"x", ""}}};
  EXPECT_TRUE(world().on_root([&] { return Value(sent); }) == sent);
}

TEST(Threads, RethrowTheLowestFailure) {
  try {
    parallel::for_each_index(3, 100, [](int /*thread*/, Index i) {
      if (i >= 40) throw std::runtime_error(std::to_string(i));
    });
    ADD_FAILURE() << "nothing was thrown";
  } catch (const std::runtime_error& error) {
    EXPECT_STREQ(error.what(), "40");
  }
}

}  // namespace
}  // namespace orthant::test
