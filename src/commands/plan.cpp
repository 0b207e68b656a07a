#include "commands/files.hpp"
#include "commands/resumption.hpp"
#include "pipeline/fit.hpp"
#include "pipeline/frame.hpp"

namespace orthant::commands {

Plan plan(const parallel::Communicator& comm, FitJob job) {
  const std::vector<std::string> inputs = complete_options(comm, job);
  const Options& options = job.options;
  const samples::Team team = pipeline::make_team(comm, options);
  const io::Input source = open_input(comm, job.input);
  if (job.truth_file) job.options.true_mixing = read_small(comm, *job.truth_file, "/truth/mixing");
  pipeline::check_against_shape(source, options);
  if (!job.output.path.empty()) const io::OutputFile checked(team, job.output, inputs);
  if (!job.output.path.empty() || job.checkpoint) check_checkpoint_path(comm, job, inputs);

  const Index count = source.share().total_samples;
  const Index d = source.channels();
  const auto width = static_cast<double>(pipeline::given_count(options).value_or(d) *
                                         kernels::bytes_per_value(options.precision));
  Plan result{.input = source.name(),
              .samples = count,
              .channels = d,
              .block_samples = source.share().block_samples,
              .blocks = kernels::ceil_div(count, source.share().block_samples),
              .threads = team.threads,
              .memory_bytes = static_cast<double>(team.storage.memory_bytes),
              .output_bytes = static_cast<double>(count) * width *
                              (job.write_variances ? 2
                               : job.write_sources ? 1
                                                   : 0)};
  const double node_ranks = comm.node().size();
  const auto free_scratch = [&] { return team.storage.free_scratch_bytes() / node_ranks; };
  comm.on_root([&] {
    for (Index ranks = comm.size();
         ranks == comm.size() || ranks <= std::min<Index>(result.blocks, 16384); ranks *= 4) {
      const samples::Share share = samples::Share::even(count, d, 0, static_cast<int>(ranks));
      const pipeline::Needs needs(share, d, static_cast<int>(ranks), team.threads, options);
      const bool holds = needs.fits_in(result.memory_bytes);
      result.layouts.push_back(
          {ranks, share.local_samples(), pipeline::grant_for(needs.resident()),
           pipeline::grant_for(needs.working), needs.scratch(), holds,
           holds || (needs.can_run_in(result.memory_bytes) && needs.scratch() <= free_scratch())});
      if (needs.samples < 64e6) break;  // more ranks would only wait for each other
    }
  });
  return result;
}

}  // namespace orthant::commands
