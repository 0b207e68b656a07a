#include <hwy/targets.h>

#include "kernels/kernel.hpp"
#include "kernels/transfer.hpp"
#include "samples/averages.hpp"
#include "support.hpp"

namespace orthant::test {
namespace {

/// Calls `body` for each instruction set of this CPU, each precision, and ragged sizes.
template <class Body>
void for_each_kernel_case(const Body& body) {
  for (std::int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    hwy::SetSupportedTargetsForTest(targets);
    for (const Precision precision : {Precision::float32, Precision::float64}) {
      for (const auto& [k, count] :
           {std::pair(1, 1), {2, 511}, {3, 64}, {7, 500}, {16, 65}, {29, 300}, {131, 1100}}) {
        SCOPED_TRACE(kernels::instruction_set() + ", k = " + std::to_string(k));
        const Matrix values = gaussian(count, k + 2, k);
        const auto map =
            samples::affine_map(gaussian(k, k + 2, 1) / std::sqrt(k), gaussian(k, 1, 2));
        body(values, make_store(alone(), values, precision).block(0), map,
             precision == Precision::float32 ? 5e-6 : 1e-13);
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

samples::Averages averages_of(const kernels::Kernel& kernel, const kernels::Request& request,
                              const kernels::Block& block) {
  std::vector<double> sums(kernels::sum_count(request));
  kernel(block, sums);
  return {sums, block.samples};
}

TEST(TunedKernels, MatchTheReference) {
  for_each_kernel_case([](const Matrix& /*values*/, const kernels::Block& block,
                          const kernels::AffineMap& map, double tolerance) {
    const Index k = map.outputs();
    for (const kernels::Request& request : {kernels::Request(kernels::MomentSums{map}),
                                            {kernels::NegativeSums{map, true}},
                                            {kernels::TanhSums{map}}}) {
      auto tuned = averages_of(kernels::tuned_kernel(request, block.precision), request, block);
      auto plain = averages_of(kernels::reference_kernel(request), request, block);
      const Matrix difference = std::holds_alternative<kernels::MomentSums>(request)
                                    ? Matrix(tuned.symmetric(k) - plain.symmetric(k))
                                    : Matrix(tuned.matrix(k, k) - plain.matrix(k, k));
      EXPECT_LT(largest(difference), 10 * tolerance);
      EXPECT_LT(largest(tuned.vector(k) - plain.vector(k)), tolerance);
      if (!std::holds_alternative<kernels::NegativeSums>(request)) continue;
      EXPECT_LT(largest(tuned.symmetric(k) - plain.symmetric(k)), 10 * tolerance);
    }
  });
}

TEST(Emitter, GivesTheAffineMapOfTheIngestedValues) {
  for_each_kernel_case([](const Matrix& values, const kernels::Block& block,
                          const kernels::AffineMap& map, double tolerance) {
    kernels::Buffer buffer;
    std::byte* room = buffer.reserve(8 * block.samples * map.outputs());
    kernels::make_emitter(map, block.precision)(block, room);
    const kernels::Rows rows{room, block.precision, map.outputs(), block.samples};
    Matrix error = to_matrix(map.matrix) * values.topRows(block.samples).transpose();
    for (Index t = 0; t < rows.samples; ++t)
      for (Index i = 0; i < rows.channels; ++i) error(i, t) += map.bias[i] - rows.at(t, i);
    EXPECT_LT(largest(error), tolerance * largest(values));
  });
}

}  // namespace
}  // namespace orthant::test
