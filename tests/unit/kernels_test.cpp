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
        const auto map = AffineMap{gaussian(k, k + 2, 1) / std::sqrt(k), gaussian(k, 1, 2)};
        body(values, make_store(alone(), values, precision).block(0), map,
             precision == Precision::float32 ? 5e-6 : 1e-13);
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

/// A request, and the lengths of its parts; a negative length marks a lower triangle of that side.
struct Layout {
  kernels::Request request;
  std::vector<Index> parts;
};

std::vector<Layout> all_requests(const AffineMap& map) {
  const Index k = map.outputs();
  const kernels::Bins bins{0.5F, 1, 3};
  return {
      {kernels::MomentSums{map}, {-k, k}},
      {kernels::NegativeSums{map, true}, {k * k + 2 * k, -k}},
      {kernels::NegativeSums{map, false, bins, true}, {k * (k + 8)}},
      {kernels::TanhSums{map}, {k * (k + 2)}},
      {kernels::HingeSums{map, to_table(gaussian(k, 3, 5)), to_table(gaussian(k, 3, 6))}, {k * k}},
      {kernels::CrossSums{map}, {k * (k + 2)}},
      {kernels::HistogramSums{map, bins}, {12 * k}}};
}

TEST(TunedKernels, MatchTheReference) {
  for_each_kernel_case([](const Matrix& /*values*/, const kernels::Block& block,
                          const AffineMap& map, double tolerance) {
    for (const auto& [request, parts] : all_requests(map)) {
      std::vector<double> tuned(kernels::sum_count(request));
      std::vector<double> plain = tuned;
      kernels::tuned_kernel(request, block.precision)(block, tuned);
      kernels::reference_kernel(request)(block, plain);
      samples::Averages difference(to_list(to_vector(tuned) - to_vector(plain)), block.samples);
      for (const Index part : parts)
        EXPECT_LT(largest(part < 0 ? difference.symmetric(-part) : difference.matrix(part, 1)),
                  10 * tolerance)
            << "request " << request.index();
    }
  });
}

TEST(Emitter, GivesTheAffineMapOfTheIngestedValues) {
  for_each_kernel_case([](const Matrix& values, const kernels::Block& block, const AffineMap& map,
                          double tolerance) {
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
