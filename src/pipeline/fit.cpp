#include "base/names.hpp"
#include "base/options.hpp"
#include "base/result_fields.hpp"
#include "io/results/result_file.hpp"
#include "methods/method.hpp"
#include "pipeline/estimate.hpp"
#include "pipeline/sources.hpp"

namespace orthant {

Result fit(const Communicator& comm, const Input& input, const Options& options,
           const Output& output) {
  pipeline::Context context(comm, {input, options, output});
  const Job& job = context.job;
  samples::Team& team = context.team;
  team.should_stop = nullptr;  // until there is somewhere to save
  pipeline::Ends ends(context);
  complete_options(context, ends.source(), ends.reading(), true);
  ends.claim_output();
  const prepare::Setup setup = pipeline::setup_for(context.comm, ends.source(), job.options);
  checkpoint::Checkpointer checkpointer(context.comm, job, ends.source(), ends.read_files(),
                                        context.stopwatch);
  team.should_stop = [&] {
    return checkpointer.is_out_of_time() || (options.should_stop && options.should_stop());
  };

  Result result;
  checkpointer.protect([&] {
    ends.stage();
    checkpointer.confirm_start(ends.source());
    pipeline::Estimate found = pipeline::estimate(context, ends.source(), setup, checkpointer);
    result = std::move(found.result);
    result.model.reading = ends.reading();
    result.summary.options = to_text(recorded_options(job));
    context.comm.broadcast(result);
    if (const std::optional<double> lack_of_fit = pipeline::deliver_sources(
            context, ends, result.model, ends.source(), {found.store, found.readout}, found.readout,
            [&](Record& file) { io::write_result(file, result); })) {
      result.summary.figures["lack_of_fit"] = *lack_of_fit;
      result.summary.choices["abundances"] = to_name(job.output.abundances.value());
    }
  });
  result.summary.timing = context.timing();
  return result;
}

void save(const Communicator& comm, const Result& result, const Output& output) {
  pipeline::Context context(comm, {.output = output});
  context.comm.fail_together([&] { methods::check_model(result.model); });
  // Its own file has the sources too.
  std::ranges::copy(result.model.protected_files,
                    std::back_inserter(context.job.output.protected_files));
  io::OutputFile(context.team, output, context.read_files())
      .write({.describe = [&](Record& file) { io::write_result(file, result); },
              .channel_names = result.model.reading.channel_names});
}

Result load(const Communicator& comm, const std::string& path) {
  return parallel::Ranks(comm).on_root([&] { return io::read_result(path); });
}

}  // namespace orthant
