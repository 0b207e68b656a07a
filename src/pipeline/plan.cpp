#include "pipeline/ends.hpp"
#include "pipeline/estimate.hpp"
#include "prepare/footprint.hpp"

namespace orthant {

void serialize(auto& archive, Plan::Layout& l) {
  archive(l.ranks, l.samples, l.memory_to_hold, l.memory_to_stream, l.scratch_to_stream, l.holds,
          l.runs);
}

Plan plan(const Communicator& comm, const Input& input, const Options& options,
          const Output& output) {
  pipeline::Context context(comm, {input, options, output});
  const samples::Team& team = context.team;
  const pipeline::Ends ends(context);
  complete_options(context, ends.source(), ends.reading(), false);
  const samples::Source& source = ends.source();
  const prepare::Setup setup = pipeline::setup_for(team.comm, source, context.job.options);
  if (!output.path.empty()) io::OutputFile::check(team.comm, output, ends.read_files());
  checkpoint::Checkpointer::check(team.comm, context.job, ends.read_files());

  const Index count = source.share().total_samples;
  const Index d = source.channels();
  const auto width = static_cast<double>(setup.needs.most_sources.value_or(d) *
                                         kernels::bytes_per_value(options.precision));
  Plan result{.input = source.name(),
              .samples = count,
              .channels = d,
              .block_samples = source.share().block_samples,
              .blocks = ceil_div(count, source.share().block_samples),
              .threads = team.threads,
              .memory_bytes = static_cast<double>(team.storage.memory_bytes),
              .output_bytes = static_cast<double>(count) * width *
                              (output.variances    ? 2
                               : output.model_only ? 0
                                                   : 1)};
  const double node_ranks = team.comm.node().size();
  const auto free_scratch = [&] { return team.storage.free_scratch_bytes() / node_ranks; };
  team.comm.on_root([&] {
    for (Index ranks = comm.size();
         ranks == comm.size() || ranks <= std::min<Index>(result.blocks, 16384); ranks *= 4) {
      const samples::Share share = samples::Share::even(count, d, 0, static_cast<int>(ranks));
      const prepare::Footprint needs(share, d, static_cast<int>(ranks), team.threads, setup);
      const bool holds = needs.fits_in(result.memory_bytes);
      result.layouts.push_back(
          {ranks, share.local_samples(), samples::grant_for(needs.resident()),
           samples::grant_for(needs.working), needs.scratch(), holds,
           holds || (needs.can_run_in(result.memory_bytes) && needs.scratch() <= free_scratch())});
      if (needs.samples < 64e6) break;  // more ranks would only wait for each other
    }
  });
  team.comm.broadcast(result.layouts);
  return result;
}

}  // namespace orthant
