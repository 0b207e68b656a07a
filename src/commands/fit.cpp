#include "pipeline/fit.hpp"

#include <orthant/error.hpp>

#include "commands/files.hpp"
#include "commands/resumption.hpp"
#include "commands/truth.hpp"
#include "io/labels.hpp"
#include "io/result_file.hpp"

namespace orthant::commands {
namespace {

std::vector<TimeSpent> gather_times(const parallel::Communicator& comm) {
  std::vector<TimeSpent> times(parallel::activity_names.size());
  for (std::size_t i = 0; i < times.size(); ++i)
    times[i] = {parallel::activity_names[i], comm.seconds_on(static_cast<parallel::Activity>(i))};
  for (TimeSpent& time : times) {
    const std::vector<Index> microseconds =
        comm.all_gather(static_cast<Index>(time.seconds * 1e6) + 1);
    const auto longest =
        static_cast<double>(*std::max_element(microseconds.begin(), microseconds.end()));
    time.imbalance =
        longest * comm.size() / static_cast<double>(samples::boundaries(microseconds).back()) - 1;
  }
  return times;
}

}  // namespace

FitOutcome fit(const parallel::Communicator& comm, FitJob job) {
  const parallel::Stopwatch stopwatch;
  const std::vector<std::string> inputs = complete_options(comm, job);
  Options& options = job.options;
  samples::Team team = pipeline::make_team(comm, options);
  team.should_stop = nullptr;  // until there is somewhere to save
  io::Input source = open_input(comm, job.input);
  const io::OutputFile output(team, job.output, inputs);
  if (job.truth_file) options.true_mixing = unit_variance_mixing(team, *job.truth_file);
  pipeline::check_against_shape(source, options);
  Resumption resumption(comm, job, source, inputs, stopwatch);
  team.should_stop = [&] {
    return resumption.is_out_of_time() || (options.should_stop && options.should_stop());
  };

  FitOutcome outcome{.threads = team.threads};
  resumption.protect([&] {
    source.stage(team);
    resumption.confirm_start(source);
    pipeline::Fit fit = pipeline::fit(team, source, options, resumption.checkpointer());
    const SourceArrays sources(source, fit.readout, job.write_variances, options.precision);
    output.write(
        job.write_sources ? sources.arrays() : std::vector<io::SampleArray>(),
        [&](hid_t file) {
          describe_input(file, source, job.input);
          io::write_result(file, fit.result, options);
          io::copy_labels(source.parts().front(), file);
          if (const auto names = source.channel_names();
              !names.empty() && !io::exists(file, "/channel_names"))
            io::write_dataset(file, "/channel_names", names);
        },
        [&](const auto& sinks) {
          samples::emit(team.threads, fit.store, fit.readout, sources.sink(sinks));
        });
    outcome.result = std::move(fit.result);
  });
  outcome.times = gather_times(comm);
  outcome.collectives = comm.collectives();
  return outcome;
}

}  // namespace orthant::commands
