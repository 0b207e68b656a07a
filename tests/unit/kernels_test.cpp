#include <hwy/targets.h>

#include "kernels/reference/reference.hpp"
#include "methods/noisy/e_step.hpp"
#include "pipeline/ends.hpp"
#include "pipeline/estimate.hpp"
#include "support.hpp"

namespace orthant::test {
namespace {

namespace reference = kernels::reference;

/// Calls `body` for each instruction set of this CPU, and each precision with its tolerance.
void for_each_target(const std::function<void(Precision, double)>& body) {
  for (std::int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    hwy::SetSupportedTargetsForTest(targets);
    SCOPED_TRACE(kernels::instruction_set());
    body(Precision::float32, 5e-6);
    body(Precision::float64, 1e-13);
  }
  hwy::SetSupportedTargetsForTest(0);
}

/// The same, for blocks of ragged sizes.
void for_each_block(
    const std::function<void(const kernels::Block&, const AffineMap&, double)>& body) {
  for_each_target([&](Precision precision, double tolerance) {
    for (const auto& [k, count] :
         {std::pair(1, 1), {2, 511}, {3, 64}, {7, 500}, {16, 65}, {29, 300}, {131, 300}}) {
      SCOPED_TRACE(k);
      body(make_store(alone(), gaussian(count, k + 2, k), precision).block(0),
           {gaussian(k, k + 2, 1) / std::sqrt(k), gaussian(k, 1, 2)}, tolerance);
    }
  });
}

/// @param parts Their lengths; a negative one marks a lower triangle of that side.
void expect_same_sums(const kernels::Request& request, const std::vector<Index>& parts,
                      const kernels::Block& block, double tolerance) {
  std::vector<double> tuned(kernels::sum_count(request));
  std::vector<double> plain = tuned;
  kernels::tuned_kernel(request, block.precision)(block, tuned);
  reference::kernel(request)(block, plain);
  samples::Averages difference(to_list(to_vector(tuned) - to_vector(plain)), block.samples);
  Index covered = 0;
  for (const Index part : parts) {
    EXPECT_LT(largest(part < 0 ? difference.symmetric(-part) : difference.matrix(part, 1)),
              tolerance)
        << "request " << request.index() << ", from sum " << covered;
    covered += part < 0 ? part * part : part;
  }
  EXPECT_EQ(covered, std::ssize(tuned));
}

void expect_same_outputs(const kernels::Readout& readout, const kernels::Block& block,
                         double tolerance) {
  const auto outputs = [&](const kernels::Emitter& emit) {
    const Index width = kernels::output_count(readout);
    std::vector<double> room(block.samples * width);
    emit(block, room.data());
    return reference::values_of(kernels::Rows{room.data(), block.precision, width, block.samples});
  };
  EXPECT_LT(largest(outputs(kernels::make_emitter(readout, block.precision)) -
                    outputs(reference::emitter(readout))),
            tolerance);
}

TEST(TunedKernels, SumAsTheReferenceDoes) {
  for_each_block([](const kernels::Block& block, const AffineMap& map, double tolerance) {
    const Index k = map.outputs();
    const kernels::Bins bins{0.5F, 1, 3};
    const auto expect = [&](const kernels::Request& request, const std::vector<Index>& parts) {
      expect_same_sums(request, parts, block, 10 * tolerance);
    };
    expect(kernels::MomentSums{map}, {-k, k});
    expect(kernels::NegativeSums{map, true}, {k * k + 2 * k, -k});
    expect(kernels::NegativeSums{map, false, bins, true}, {k * (k + 8)});
    expect(kernels::TanhSums{map}, {k * (k + 2)});
    expect(kernels::HingeSums{map, to_table(gaussian(k, 3, 5)), to_table(gaussian(k, 3, 6))},
           {k * k});
    expect(kernels::CrossSums{map}, {k * (k + 2)});
    expect(kernels::HistogramSums{map, bins}, {12 * k});
  });
}

TEST(TunedKernels, FindTheFacesThatTryingEveryOneFinds) {
  for (const Index k : {1, 2, 5}) {
    const Matrix columns = (gaussian(k + 2, k, 3).cwiseAbs()).colwise().normalized();
    const AffineMap map{gaussian(k + 2, k + 3, 1), Vector::Constant(k + 2, 3)};
    for (const double sparsity : {0.0, 0.1, 3.0})
      expect_same_sums(kernels::FaceSums{map, {columns, sparsity, 0.01, {0.2}, {0.1, 0.05}}},
                       {k * (2 * k + 2) + 2}, make_store(alone(), gaussian(300, k + 3, k)).block(0),
                       1e-8);
  }
}

TEST(TunedKernels, MapEmitAndMarkAsTheReferenceDoes) {
  for_each_block([](const kernels::Block& block, const AffineMap& map, double tolerance) {
    expect_same_outputs(map, block, 4 * tolerance);
    kernels::Buffer buffer;
    const kernels::Block out = buffer.reserve_block(block.precision, map.outputs(), block.samples);
    kernels::make_mapper(map, block.precision)(block, out);
    EXPECT_LT(
        largest(reference::values_of(out) - reference::mapped(map, reference::values_of(block))),
        4 * tolerance);

    using enum kernels::Rule::Test;
    const AffineMap raised{map.matrix, Vector::Constant(map.outputs(), 2.5)};
    const AffineMap unit = map.scaled(Vector::Constant(map.outputs(), 0.7 / std::sqrt(block.rows)));
    for (const kernels::Rule& rule : {kernels::Rule{raised},
                                      {raised, any_negative, std::vector(map.outputs(), 5.0)},
                                      {unit, longer_than_one},
                                      {unit, shorter_than_one}})
      EXPECT_EQ(kernels::make_marker(rule, block.precision)(block), reference::marked(rule, block));
  });
}

TEST(TunedKernels, IngestAsTheReferenceDoes) {
  for_each_block([](const kernels::Block& block, const AffineMap& map, double tolerance) {
    const Index d = block.rows;
    const kernels::Rows raw{block.data, block.precision, d, block.samples};
    const kernels::Scaling scaling{to_list(gaussian(d, 1, 3)), to_list(gaussian(d, 1, 4))};
    const Matrix u = reference::scaled(raw, scaling);
    kernels::Buffer buffer;
    kernels::Block out = buffer.reserve_block(block.precision, d, block.samples);
    kernels::to_tiles(raw, out);
    EXPECT_EQ(reference::values_of(out), reference::values_of(raw));

    kernels::Ingester ingester(scaling);
    std::vector<double> sums(d * (d + 1));
    std::vector<double> squares(2 * d);
    ingester.ingest(raw, out, sums);
    ingester.ingest(raw, {}, squares);
    EXPECT_LT(largest(reference::values_of(out) - u), tolerance);
    samples::Averages moments(sums, 1);
    EXPECT_LT(largest(moments.symmetric(d) - u * u.transpose()), 1e-10);
    EXPECT_LT(largest(moments.vector(d) - u.rowwise().sum()), 1e-10);
    EXPECT_LT(largest(to_vector(squares).head(d) - u.rowwise().squaredNorm()), 1e-10);
    out.rows = map.outputs();
    ingester.ingest_mapped(raw, map, out);
    EXPECT_LT(largest(reference::values_of(out) - reference::mapped(map, u)), tolerance);
  });
}

void expect_same_e_step(EStep e_step, const std::vector<std::string>& names, bool has_gaps) {
  constexpr Index d = 6;
  const Index k = std::ssize(names);
  std::vector<noisy::Prior> priors(k);
  std::ranges::transform(names, priors.begin(), noisy::parse_prior);
  Matrix values = gaussian(70, has_gaps ? 2 * d : d, 1);
  if (has_gaps) values.rightCols(d) = (values.rightCols(d).array() > -0.7).cast<double>();
  const AffineMap to_white{Vector::LinSpaced(d, 1, 2).asDiagonal(), 0.3 * gaussian(d, 1, 3)};
  const Matrix mixing = 1.2 * Matrix::Identity(d, k) + 0.25 * gaussian(d, k, 2);
  std::vector<Index> parts{k * values.cols(), -k, k, -k, k, k, 1, 1};
  for (const noisy::Prior& prior : priors)
    if (const Index count = kernels::parameter_count(prior))
      parts.insert(parts.end(), {-count, count});
  if (has_gaps) parts.insert(parts.end(), {-(2 * d + k), 2 * d + k, d * k});

  for_each_target([&](Precision precision, double rounding) {
    const bool iterates_in_float32 = precision == Precision::float32 && e_step == EStep::shared_ep;
    const kernels::Posterior posterior = noisy::make_posterior(
        mixing, priors,
        {e_step, Vector::LinSpaced(k, 0.8, 1.5), iterates_in_float32 ? 1e-5 : 1e-11}, to_white,
        has_gaps);
    const samples::Store store = make_store(alone(), values, precision);
    // The reference takes the priors' scores by finite differences.
    const double tolerance = std::max(10 * rounding, 1e-8);
    expect_same_sums(kernels::PosteriorSums{posterior}, parts, store.block(0), tolerance);
    expect_same_outputs(kernels::PosteriorMoments{posterior, to_list(gaussian(k, 1, 4)), true},
                        store.block(0), tolerance);
  });
}

TEST(TunedKernels, InferAsTheReferenceDoes) {
  using enum EStep;
  for (const EStep e_step : {shared_ep, per_sample_ep, mean_field, linear_response}) {
    SCOPED_TRACE(static_cast<int>(e_step));
    expect_same_e_step(e_step, {"laplace", "mixture", "exponential", "gaussian", "mixture"}, false);
  }
  expect_same_e_step(per_sample_ep, {"binary", "binary01"}, false);
  expect_same_e_step(per_sample_ep, {"laplace", "mixture", "exponential"}, true);
  expect_same_e_step(exact, {"mixture", "binary01", "gaussian"}, false);
}

struct ReferenceBackend : samples::Backend {
  kernels::Kernel kernel(const kernels::Request& request, Precision /*unused*/) const override {
    return reference::kernel(request);
  }
};

TEST(Backend, CanBeExchangedUnderEveryMethod) {
  const Matrix x = draw({.sources = 2, .channels = 3, .samples = 600, .noise = 0.2}).x;
  for (Options options :
       {Options{}, {.method = Method::ica}, {.method = Method::noisy, .priors = {"exponential"}}}) {
    options.sources = 2;
    options.precision = Precision::float64;
    pipeline::Context context(world().communicator(), {input_of(x), options});
    context.team.backend = std::make_shared<ReferenceBackend>();
    const pipeline::Ends ends(context);
    checkpoint::Checkpointer none(context.comm, context.job, ends.source(), {}, context.stopwatch);
    Table plain =
        pipeline::estimate(context, ends.source(),
                           pipeline::setup_for(context.comm, ends.source(), options), none)
            .result.model.mixing;
    world().broadcast(plain);
    const Table tuned = fit_of(x, options).model.mixing;
    EXPECT_LT(largest(to_matrix(plain) - to_matrix(tuned)), 1e-3);
    EXPECT_NE(plain.values, tuned.values);
  }
}

}  // namespace
}  // namespace orthant::test
