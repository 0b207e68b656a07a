#include "commands/commands.hpp"
#include "io/result_file.hpp"
#include "linalg/dense.hpp"
#include "pipeline/resources.hpp"

namespace orthant::commands {
namespace {

template <class T>
void write_run(const simulate::Mixture& mixture, Index first, Index count,
               const std::vector<samples::Sink>& sinks) {
  const Index d = mixture.mixing().rows;
  const Index k = mixture.mixing().columns;
  std::vector<double> x(d);
  std::vector<double> s(k);
  std::vector<T> channels(count * d);
  std::vector<T> sources(count * k);
  for (Index t = 0; t < count; ++t) {
    mixture.draw(first + t, s, x);
    std::copy(x.begin(), x.end(), &channels[t * d]);
    std::copy(s.begin(), s.end(), &sources[t * k]);
  }
  sinks[0](first, {channels.data(), kernels::precision_of<T>, d, count});
  sinks[1](first, {sources.data(), kernels::precision_of<T>, k, count});
}

}  // namespace

void simulate(const parallel::Communicator& comm, const SimulateJob& job) {
  const linalg::BlasThreads serial_blas(1);
  const samples::Team team = pipeline::make_team(comm, {.threads = job.threads});
  const simulate::Recipe& recipe = job.recipe;
  const io::OutputFile output(team, job.output, {});
  const simulate::Mixture mixture = comm.all_or_none([&] { return simulate::Mixture(recipe); });
  const io::Shape& shape = mixture.sample_shape();
  const Index widest = std::max(recipe.channels, recipe.sources);
  const auto share = samples::Share::even(recipe.samples, widest, comm.rank(), comm.size());
  output.write(
      {{"/x", shape, recipe.channels, job.precision},
       {"/truth/sources", shape, recipe.sources, job.precision}},
      [&](hid_t file) {
        io::write_origin(file, {});
        io::write_dataset(file, "/truth/mixing", mixture.mixing());
        io::write_attribute(file, "distribution", recipe.distributions);
        io::write_attribute(file, "noise", recipe.noise);
        io::write_attribute(file, "baseline", recipe.baseline);
        io::write_attribute(file, "seed", static_cast<std::int64_t>(recipe.seed));
        io::write_attribute(io::Handle(H5Dopen2(file, "/x", H5P_DEFAULT)), "axes",
                            shape.size() == 2 ? "row,column,channel" : "sample,channel");
      },
      [&](const auto& sinks) {
        samples::for_each_run(share, widest * 8, team.threads, [&](int, samples::Run run) {
          const Index first = share.start(run.first_block);
          kernels::with_type(job.precision, [&]<class T>(T) {
            write_run<T>(mixture, first, share.start(run.end_block) - first, sinks);
          });
        });
      });
}

}  // namespace orthant::commands
