#include "io/results/output_file.hpp"
#include "io/results/result_file.hpp"
#include "pipeline/context.hpp"
#include "pipeline/truth.hpp"
#include "simulate/mixture.hpp"

namespace orthant {
namespace {

/// Each row is a sample's channels, and then its sources.
template <class T>
void draw_run(const simulate::Mixture& mixture, Index first, Index count,
              const samples::Sink& sink) {
  const Index d = mixture.mixing().rows;
  std::vector<double> row(d + mixture.mixing().columns);
  kernels::Buffer buffer;
  T* const rows = buffer.reserve_for<T>(count * std::ssize(row));
  for (Index t = 0; t < count; ++t) {
    mixture.draw(first + t, std::span(row).subspan(d), std::span(row).first(d));
    std::copy(row.begin(), row.end(), rows + t * row.size());
  }
  sink(first, {rows, kernels::precision_of<T>, std::ssize(row), count});
}

}  // namespace

void write_mixture(const Communicator& comm, const Recipe& recipe, const Options& options,
                   const Output& output) {
  const pipeline::Context context(comm, {.options = options, .output = output, .recipe = recipe});
  const io::OutputFile file(context.team, output, context.read_files());
  const simulate::Mixture mixture =
      context.comm.all_or_none([&] { return simulate::Mixture(recipe); });
  const Shape& shape = mixture.sample_shape();
  const Index d = mixture.mixing().rows;
  const auto describe = [&](Record& record) {
    io::write_origin(record, {});
    record.write(pipeline::true_mixing, mixture.mixing());
    record.add_attributes("/", {{"distribution", mixture.recipe().distributions},
                                {"noise", recipe.noise},
                                {"baseline", recipe.baseline},
                                {"seed", recipe.seed}});
    record.add_attributes("/x",
                          {{"axes", shape.size() == 2 ? "row,column,channel" : "sample,channel"}});
  };
  const auto emit = [&](const samples::Team& team, const samples::Sink& sink) {
    const Index widest = std::max(d, recipe.sources);
    const auto share = samples::Share::even(recipe.samples, widest, comm.rank(), comm.size());
    samples::for_each_run(share, widest * 8, team.threads, [&](int /*thread*/, samples::Run run) {
      const Index first = share.start(run.first_block);
      kernels::with_type(options.precision, [&]<class T>(T) {
        draw_run<T>(mixture, first, share.start(run.end_block) - first, sink);
      });
    });
  };
  file.write({.arrays = {{"/x", shape, d}, {pipeline::true_sources, shape, recipe.sources, 0, d}},
              .precision = options.precision,
              .describe = describe,
              .emit = emit});
}

}  // namespace orthant
