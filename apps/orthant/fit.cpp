#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <memory>
#include <orthant/error.hpp>

#include "cli.hpp"
#include "fit_summary.hpp"
#include "noisy/priors.hpp"
#include "pipeline/methods.hpp"
#include "progress.hpp"
#include "signals.hpp"

namespace orthant::app {
namespace {

struct FitArguments {
  commands::FitJob job;
  std::string sources = "auto";
  std::string init = "auto";
  std::string device = "cpu";
  std::optional<std::string> noise_variance;
  bool no_sources = false;
  bool dry_run = false;
  Verbosity verbosity;
};

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

void parse_sources(const std::string& text, Options& options) {
  if (text == "auto") return;
  if (text.find('.') != std::string::npos && (options.variance_share = parse_number<double>(text)))
    return;
  const std::size_t dash = text.find('-', 1);
  options.sources = parse_number<Index>(text.substr(0, dash));
  if (dash != std::string::npos) options.most_sources = parse_number<Index>(text.substr(dash + 1));
  if (!options.sources || (dash != std::string::npos && !options.most_sources))
    throw InputError(fmt::format(
        "-k {}: give a whole number, a share such as 0.99, a range such as 2-8, or auto", text));
}

commands::FitJob make_job(const FitArguments& arguments) {
  commands::FitJob job = arguments.job;
  parse_sources(arguments.sources, job.options);
  if (const auto init = named<Init>(arguments.init)) {
    job.options.init = *init;
  } else {
    job.init_file = arguments.init;
  }
  if (const auto variance = parse_number<double>(arguments.noise_variance.value_or(""))) {
    job.options.noise_covariance = Table{1, 1, {*variance}};
  } else {
    job.noise_covariance = arguments.noise_variance;
  }
  if (arguments.device != "cpu")
    throw InputError("--device cuda: this version runs on CPUs only; drop the option");
  job.write_sources = !arguments.no_sources;
  job.options.should_stop = is_signalled;
  return job;
}

std::string describe_methods() {
  std::string help = "By default the first.";
  for (const pipeline::MethodEntry& entry : pipeline::methods())
    help += fmt::format(" {}: {}.", entry.name, entry.help);
  return help;
}

std::string describe_optimizers() {
  std::string help = "Default lbfgs.";
  for (const pipeline::MethodEntry& entry : pipeline::methods()) {
    std::vector<std::string> own;
    for (const Optimizer optimizer : entry.optimizers) own.push_back(to_name(optimizer));
    help += fmt::format(" {}: {}.", entry.name, fmt::join(own, ", "));
  }
  return help;
}

ExitStatus run_fit(const parallel::Communicator& comm, const FitArguments& arguments) {
  commands::FitJob job = make_job(arguments);
  if (arguments.dry_run) {
    const commands::Plan plan = commands::plan(comm, job);
    if (comm.is_root()) print_plan(plan, arguments.verbosity);
    return success;
  }
  if (job.output.path.empty()) throw InputError("--output is required; see `orthant fit --help`");
  const commands::FitOutcome outcome = [&] {
    Progress progress;
    if (!arguments.verbosity.quiet) {
      job.options.on_iteration = [&](const Iteration& iteration) { progress.show(iteration); };
      job.options.on_note = [&](const std::string& text) { progress.note(text); };
    }
    return commands::fit(comm, job);
  }();
  if (comm.is_root()) print_summary(job, outcome, comm.size(), arguments.verbosity);
  return outcome.result.summary.termination == Termination::converged ? success : not_converged;
}

}  // namespace

Action declare_fit(CLI::App& command) {
  const auto arguments = std::make_shared<FitArguments>();
  commands::FitJob& job = arguments->job;
  Options& options = job.options;

  command.option_defaults()->group("Model");
  command
      .add_option("-k,--sources", arguments->sources,
                  "A count; a share of the variance; a range for noisy to choose from by BIC; or "
                  "by default from the spectrum")
      ->type_name("N|0.99|2-8|auto");
  add_choice<Method>(command, "--method", options.method, describe_methods());
  add_choice<Refinement>(command, "--refine", options.refinement,
                         "nonneg: by default chosen from the data; none is the paper's solution");

  command.option_defaults()->group("Noisy model");
  command
      .add_option(
          "--prior", options.priors,
          fmt::format("One, or one per source: {}, or a fixed mixture:WEIGHT/MEAN/VARIANCE:...; by "
                      "default mixture, which is learned",
                      fmt::join(noisy::prior_names(), ", ")))
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("NAME,...");
  add_choice<NoiseModel>(command, "--noise", options.noise, "Default isotropic");
  command
      .add_option("--noise-variance", arguments->noise_variance,
                  "Fix the noise: a variance, or a dataset of variances or covariances")
      ->type_name("V|FILE:/dataset");
  command.add_flag("--positive-mixing", options.positive_mixing,
                   "No negative entry in the mixing matrix");
  command
      .add_option("--fixed-columns", job.fixed_columns, "Known mixing columns, channels x count")
      ->type_name("FILE[:/dataset]");
  add_choice<EStep>(command, "--e-step", options.e_step,
                    "Default shared-ep, or per-sample-ep where that fails");
  command.add_flag("--posterior-variance", job.write_variances, "Also write /source_variance");

  add_input(command, job.input);
  command
      .add_option("--fit-mask", job.input.fit_masks,
                  "Like --mask, but the rest only stay out of the fit")
      ->allow_extra_args(false)
      ->type_name("FILE:/dataset");
  command
      .add_option_function<std::string>(
          "--channels",
          [&job](const std::string& text) {
            job.input.channels = io::parse_ranges("--channels", text);
          },
          "Use only these, counting from 0")
      ->type_name("0-99,120-");
  command.add_flag("--photon-weights", options.photon_weights,
                   "Weight the channels for photon noise when reducing them to k");
  command
      .add_flag("--standardize", options.standardize,
                "Give the channels equal weight when reducing them to k")
      ->group("Input");

  command.option_defaults()->group("Search");
  add_choice<Optimizer>(command, "--optimizer", options.optimizer, describe_optimizers());
  command.add_option("--init", arguments->init, "auto, identity, random or an earlier result")
      ->type_name("START");
  command
      .add_option("--step", options.step, "For gradient and pca; default 0.03, if that is stable")
      ->type_name("MU");
  command
      .add_option("--max-iterations", options.max_iterations, "Default 5000 for lbfgs, else 20000")
      ->type_name("N");
  command
      .add_option("--tolerance", options.tolerance,
                  "On the next step, in radians; for noisy, on the log-likelihood left to gain per "
                  "sample. By default well within the sampling error")
      ->type_name("T");
  command.add_option("--seed", options.seed, "For the start and the subsets; default 0")
      ->type_name("S");
  command
      .add_option("--truth", job.truth_file, "Add the errors against FILE:/truth to the history")
      ->type_name("FILE");

  command
      .add_option("--restarts", options.restarts,
                  "Further runs on parts of the data, for each source's stability")
      ->type_name("N");

  command.option_defaults()->group("Stopping and resuming");
  command
      .add_option("--checkpoint", job.checkpoint,
                  "Saved now and then, and on SIGUSR1 or SIGTERM; the same command resumes from "
                  "it. By default the output's name and .ckpt")
      ->type_name("FILE");
  command
      .add_option("--checkpoint-interval", job.checkpoint_interval,
                  "By default from 1, growing to 60")
      ->type_name("SECONDS");
  command
      .add_option("--time-limit", job.time_limit,
                  "Save and exit with 75 before this much time has passed")
      ->type_name("SECONDS");

  add_precision(command, options.precision);
  add_threads(command, options.threads);
  command.option_defaults()->group("Resources");
  command
      .add_option("--memory", options.memory_bytes,
                  "Per rank, such as 512M; by default its share of the job's or the node's")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE");
  add_scratch(command, options);
  add_choice<Eigensolver>(command, "--eigensolver", options.eigensolver,
                          "By default chosen by size");
  command.add_option("--device", arguments->device, "Only cpu is available")
      ->check(CLI::IsMember({"cpu", "cuda"}).description(""))
      ->type_name("NAME");
  command.add_flag("--dry-run", arguments->dry_run,
                   "Print the memory and the layout that the fit needs, and stop");
  add_output(command, job.output)->required(false);
  command.option_defaults()->group("Output");
  command.add_flag("--no-sources", arguments->no_sources, "Write the model alone");
  command.add_flag("--json", arguments->verbosity.json, "Print the summary on standard output");
  command.add_flag("--quiet", arguments->verbosity.quiet, "No progress and no notes");
  return [arguments](const parallel::Communicator& comm) { return run_fit(comm, *arguments); };
}

}  // namespace orthant::app
