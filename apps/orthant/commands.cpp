#include "commands.hpp"

#include <fmt/format.h>

#include "printing.hpp"
#include "progress.hpp"

namespace orthant::app {
namespace {

ExitStatus run_fit(const Communicator& comm, const Arguments& arguments) {
  Job job = arguments.job;
  if (arguments.dry_run) {
    const Plan needs = plan(comm, job.input, job.options, job.output);
    if (comm.rank() == 0) print_plan(needs, arguments.json);
    return success;
  }
  const Result result = [&] {
    Progress progress;
    if (!arguments.quiet) {
      job.options.on_iteration = [&](const Iteration& iteration) { progress.show(iteration); };
      job.options.on_note = [&](const std::string& text) { progress.note(respell(text)); };
    }
    return fit(comm, job.input, job.options, job.output);
  }();
  if (comm.rank() == 0) print_summary(result, arguments);
  return result.summary.termination == Termination::converged ? success : not_converged;
}

ExitStatus run_apply(const Communicator& comm, const Arguments& arguments) {
  const Job& job = arguments.job;
  const Account account =
      apply(comm, load(comm, arguments.result_file).model, job.input, job.options, job.output);
  if (comm.rank() == 0)
    print_account(account, job.output,
                  fmt::format("{} sources of {} samples", account.sources, account.samples));
  return success;
}

ExitStatus run_rebuild(const Communicator& comm, const Arguments& arguments) {
  const Job& job = arguments.job;
  const Model model = load(comm, arguments.result_file).model;
  const Account account = rebuild(comm, model, job.input, job.blend, job.options, job.output);
  const Index k = model.mixing.columns;
  if (comm.rank() == 0)
    print_account(account, job.output,
                  job.blend.keep.empty()
                      ? fmt::format("the input less {} of the {} sources", k - account.sources, k)
                      : fmt::format("the model of {} of the {} sources", account.sources, k));
  return success;
}

ExitStatus run_report(const Communicator& comm, const Arguments& arguments) {
  write_report(comm, arguments.result_file, arguments.job.output);
  return success;
}

ExitStatus run_simulate(const Communicator& comm, const Arguments& arguments) {
  write_mixture(comm, arguments.job.recipe, arguments.job.options, arguments.job.output);
  return success;
}

ExitStatus run_score(const Communicator& comm, const Arguments& arguments) {
  const Score figures = score(comm, arguments.result_file, arguments.truth_file);
  if (comm.rank() == 0) print_score(figures, arguments.json);
  return success;
}

ExitStatus run_info(const Communicator& comm, const Arguments& arguments) {
  const std::string description = describe(comm, arguments.job.input, arguments.sums);
  if (comm.rank() == 0) print_description(description, arguments.json);
  return success;
}

}  // namespace

const std::vector<Command>& commands() {
  static const std::vector<Command> all{
      {"fit",
       "Find the sources and the mixing in a data set",
       {"input", "--dry-run", "--json", "--quiet"},
       "scan.h5 -k 9 -o result.h5",
       run_fit,
       true},
      {"apply",
       "Compute the sources of other data with a fitted model",
       {"result", "input"},
       "result.h5 next_scan.h5 -o next_sources.h5",
       run_apply,
       true},
      {"rebuild",
       "Write the data again from chosen sources",
       {"result", "input"},
       "result.h5 eeg.h5 --drop 0 -o without_blinks.h5",
       run_rebuild,
       true},
      {"report",
       "Write one HTML page that shows and judges a result, or the output of apply",
       {"result"},
       "result.h5 -o report.html",
       run_report},
      {"simulate",
       "Write a synthetic mixture with its truth",
       {},
       "-o mix.h5 --sources 4 --channels 6 --samples 100000",
       run_simulate},
      {"score",
       "Compare a result with the truth",
       {"result", "truth", "--json"},
       "result.h5 mix.h5",
       run_score},
      {"info",
       "Show what is in an input, a result or a checkpoint",
       {"input", "--json", "--sums"},
       "scan.h5",
       run_info}};
  return all;
}

}  // namespace orthant::app
