// The table of options. From it come the command line, the checks of single values, the result's
// JSON, the checkpoint's comparison and docs/options.md. Which method takes which option is for the
// methods to say.

#include "base/option_row.hpp"

namespace orthant {
namespace {

constexpr double most_sources = 4096;
constexpr double most_restarts = 10'000;
constexpr auto always = OptionRow::Recording::always;

bool parse_count(Job& job, const std::string& text) {
  Options& options = job.options;
  if (text == "auto") return true;
  if (text.find('.') != std::string::npos)
    return (options.variance_share = parse_number<double>(text)).has_value();
  const std::size_t dash = text.find('-', 1);
  options.sources = parse_number<Index>(text.substr(0, dash));
  if (dash != std::string::npos) options.most_sources = parse_number<Index>(text.substr(dash + 1));
  return options.sources && (dash == std::string::npos || options.most_sources);
}

bool parse_start(Job& job, const std::string& text) {
  if (!Codec<Init>::parse(text, job.options.init))
    job.options.matrix_files["initial_mixing"] = text;
  return true;
}

bool parse_channels(Job& job, const std::string& text) {
  if (text.find_first_not_of("0123456789,- ") == std::string::npos)
    return Codec<Ranges>::parse(text, job.input.channels);
  job.input.named_channels = text;
  return true;
}

/// A rule that refuses a job with one message.
auto refusing(bool (*is_wrong)(const Options&), const char* message) {
  return [is_wrong, message](const Job& job) {
    if (is_wrong(job.options)) throw InputError(message);
  };
}

// A row's field, and its name.
#define FIELD(Part, name) &Part::name, #name

// clang-format off
std::vector<Row> model_rows() {
  return {
    Row(FIELD(Options, sources), "-k,--sources N|0.99|2-8|auto",
        "A count; a share of the variance; a range to choose from by BIC; or by default from the spectrum")
        .parsed_by(parse_count, "a whole number, a share such as 0.99, a range such as 2-8, or auto")
        .within(1, most_sources).recorded(),
    Row(FIELD(Options, most_sources), "a range for -k").within(1, most_sources).recorded(),
    Row(FIELD(Options, variance_share), "a share for -k").recorded()
        .checked_by(refusing([](const Options& o) { return o.variance_share && !(*o.variance_share > 0 && *o.variance_share < 1); },
                             "`variance_share` must lie between 0 and 1")),
    Row(FIELD(Options, method), "--method", "By default the first.").recorded(always),
    Row(FIELD(Options, refinement), "--refine",
        "By default chosen from the data; none is the paper's solution").recorded(),
    Row(FIELD(Options, priors), "--prior NAME,...", "One, or one per source.").recorded(),
    Row(FIELD(Options, noise), "--noise", "What is learned; default isotropic").recorded(),
    Row(FIELD(Options, noise_covariance), "--noise-variance V|FILE:/dataset",
        "Fix the noise: a variance, or a dataset of variances or covariances")
        .read_from(&Options::noise_covariance, "/noise_covariance").or_number().recorded(),
    Row(FIELD(Options, positive_mixing), "--positive-mixing",
        "No negative entry in the mixing matrix").recorded(),
    Row(FIELD(Options, fixed_columns), "--fixed-columns FILE[:/dataset]",
        "Known spectra: a column each, with names and a column of wavelengths if you have them")
        .read_from(&Options::fixed_columns, "/mixing").recorded(),
    Row(FIELD(Options, offset), "--offset V|FILE[:/dataset]",
        "A known dark level, for all channels or for each")
        .read_from(&Options::offset, "/offset").or_number().may_be_zero().recorded(),
    Row(FIELD(Options, e_step), "--e-step",
        "Default shared-ep, or per-sample-ep where that fails").recorded()};
}

std::vector<Row> input_rows() {
  const std::string readers = "fit apply rebuild info";
  return {
    Row(FIELD(Input, channel_axes), "--channel-axis A[,B]|none",
        "The axes that hold the channels; by default those that the file names, or the last")
        .parsed_by([](Job& job, const std::string& text) { return (job.input.channel_axes = parse_axes(text)).has_value(); },
                   "axes such as 0 or 2,3, or none").only_in(readers),
    Row(FIELD(Input, join), "--join", "How several inputs are joined; default samples").only_in(readers),
    Row(FIELD(Input, masks), "--mask FILE:/dataset",
        "Non-zero entries are kept, the rest get NaN sources; once, or once per input")
        .recorded().only_in(readers),
    Row(FIELD(Input, invert_masks), "--invert-mask",
        "Keep the zeros of `masks` instead, as for a mask of clouds").recorded().only_in(readers),
    Row(FIELD(Input, fill_value), "--fill-value V",
        "Marks missing values; 0 counts only in samples that are all 0").recorded().only_in(readers),
    Row(FIELD(Input, fit_masks), "--fit-mask FILE:/dataset",
        "Like `masks`, but the rest only stay out of the fit").recorded(),
    Row(FIELD(Input, invert_fit_masks), "--invert-fit-mask", "Fit the zeros of `fit_masks` instead").recorded(),
    Row(FIELD(Options, keep_outliers), "--keep-outliers",
        "Fit every valid sample: hold out no outlier, saturated sample or border").recorded(),
    Row(FIELD(Input, channels), "--channels 0-99,120-",
        "Use only these: numbers from 0, names such as Fz,Cz, or positions such as 450-900nm")
        .parsed_by(parse_channels, "numbers or rising ranges from 0, such as 0,2-5,9-").recorded(),
    Row(FIELD(Input, named_channels), "--channels").recorded(OptionRow::Recording::when_set, "channels"),
    Row(FIELD(Options, photon_weights), "--photon-weights",
        "Weight the channels for photon noise when reducing them to k").recorded(),
    Row(FIELD(Options, standardize), "--standardize",
        "Give the channels equal weight when reducing them to k").recorded(always)};
}

std::vector<Row> search_rows() {
  Row start(FIELD(Options, init), "--init START",
            "auto, identity, random, an earlier result, or any table with a row per channel");
  start.choices.clear();
  return {
    Row(FIELD(Options, optimizer), "--optimizer", "Default lbfgs.").recorded(always),
    start.parsed_by(parse_start, "").recorded(always),
    Row(FIELD(Options, initial_mixing), "--init").read_from(&Options::initial_mixing, "/mixing")
        .recorded(OptionRow::Recording::when_set, "init"),
    Row(FIELD(Options, step), "--step MU",
        "For gradient and pca; default 0.03, or less where that would be unstable")
        .within(1e-12).recorded(),
    Row(FIELD(Options, max_iterations), "--max-iterations N",
        "Over all stages, and for each count of a range; default 5000 for lbfgs, else 20000")
        .within(1).recorded(),
    Row(FIELD(Options, tolerance), "--tolerance T",
        "On the next step, in radians; for noisy, on the log-likelihood left to gain per sample. "
        "By default 1e-6 for the paper's solution, and else well within the sampling error")
        .within(0).recorded(),
    Row(FIELD(Options, seed), "--seed S", "For the start and the subsets; default 0").recorded(always),
    Row(FIELD(Options, true_mixing), "--truth FILE", "Add the errors against FILE:/truth to the history")
        .read_from(&Options::true_mixing, "/truth/mixing").recorded(),
    Row(FIELD(Options, restarts), "--restarts N",
        "Further runs on parts of the data, for each source's stability")
        .within(0, most_restarts).recorded()};
}

std::vector<Row> stopping_rows() {
  return {
    Row(FIELD(Options, checkpoint), "--checkpoint FILE",
        "Saved now and then, and on SIGUSR1 or SIGTERM; the same command resumes from it. "
        "By default the output's name and .ckpt"),
    Row(FIELD(Options, checkpoint_interval), "--checkpoint-interval SECONDS",
        "By default from 1, growing to 60").within(0),
    Row(FIELD(Options, time_limit), "--time-limit SECONDS",
        "Save and exit with 75 before this much time has passed").within(0)};
}

std::vector<Row> blend_rows() {
  return {
    Row(FIELD(Blend, keep), "--keep 0,2-5", "Write the model of these sources alone"),
    Row(FIELD(Blend, drop), "--drop 0,2-5",
        "Subtract these sources from the input, and keep the rest of it")};
}

std::vector<Row> recipe_rows() {
  return {
    Row(&Recipe::sources, "recipe.sources", "-k,--sources N", "How many sources; default 4")
        .within(1, most_sources),
    Row(&Recipe::channels, "recipe.channels", "--channels N", "By default as many as sources")
        .within(1, 1e6),
    Row(&Recipe::samples, "recipe.samples", "--samples N", "How many samples; default 100000")
        .within(1, 1e12),
    Row(&Recipe::distributions, "recipe.distributions", "--distribution NAME,...",
        "One, or a list that the sources take in turn; default exponential."),
    Row(&Recipe::condition, "recipe.condition", "--condition C",
        "Of the mixing matrix, whose singular values have a root mean square of 1; default 3")
        .within(1, 1e15),
    Row(&Recipe::noise, "recipe.noise", "--noise SD",
        "Standard deviation of the Gaussian noise on each channel; default 0").within(0, 1e15),
    Row(&Recipe::baseline, "recipe.baseline", "--baseline B", "Added to every source; default 0")
        .within(-1e15, 1e15),
    Row(&Recipe::seed, "recipe.seed", "--seed S", "The same seed gives the same file on any ranks")};
}

std::vector<Row> resource_rows() {
  return {
    Row(FIELD(Options, precision), "--precision",
        "Of the samples in memory and of the output; default single")
        .recorded(always).only_in("fit apply simulate"),
    Row(FIELD(Output, rebuilt_precision), "--precision",
        "Of the output; by default one that holds the input's values").only_in("rebuild"),
    Row(FIELD(Options, threads), "--threads N",
        "Per rank; by default its share of the CPUs that it may use, at most OMP_NUM_THREADS")
        .within(1, most_threads).only_in("fit apply rebuild simulate"),
    Row(FIELD(Options, memory_bytes), "--memory SIZE",
        "Per rank, such as 512M; by default its share of the job's or the node's")
        .parsed_by([](Job& job, const std::string& text) { return (job.options.memory_bytes = parse_size(text)).has_value(); },
                   "a size such as 512M or 4G")
        .checked_by(refusing([](const Options& o) { return o.memory_bytes && *o.memory_bytes < 1 << 20; },
                             "`memory_bytes`: must be at least 1M; give a unit, as in 512M or 4G")),
    Row(FIELD(Options, scratch), "--scratch DIR",
        "A folder for what does not fit in memory; default TMPDIR, if that is on a disk, or /var/tmp")
        .only_in("fit apply rebuild"),
    Row(FIELD(Options, eigensolver), "--eigensolver", "By default chosen by size").recorded(),
    Row(FIELD(Options, device), "--device", "Only cpu is available")
        .checked_by(refusing([](const Options& o) { return o.device != Device::cpu; },
                             "`device` cuda: this version runs on CPUs only; drop the option"))};
}

std::vector<Row> output_rows() {
  const std::string writers = "fit apply rebuild report simulate";
  return {
    Row(FIELD(Output, path), "-o,--output FILE", "The file to write: HDF5, or HTML for a report")
        .only_in(writers),
    Row(FIELD(Output, force), "--force", "Replace the output if it exists").only_in(writers),
    Row(FIELD(Output, model_only), "--no-sources", "Write the model alone"),
    Row(FIELD(Output, variances), "--posterior-variance", "Also write /source_variance")
        .only_in("fit apply"),
    Row(FIELD(Output, abundances), "--abundances",
        "Also write /abundances and /residual: amounts of the endmembers, or shares that sum to one")
        .only_in("fit apply")};
}
// clang-format on

#undef FIELD

}  // namespace

const std::vector<OptionRow>& option_rows() {
  static const std::vector<OptionRow> all = [] {
    std::vector<OptionRow> rows;
    const auto add = [&](const char* group, const char* usual_command,
                         const std::vector<Row>& own) {
      for (OptionRow row : own) {
        row.group = group;
        if (row.commands.empty()) row.commands = {usual_command};
        rows.push_back(std::move(row));
      }
    };
    add("Model", "fit", model_rows());
    add("Sources", "rebuild", blend_rows());
    add("Mixture", "simulate", recipe_rows());
    add("Input", "fit", input_rows());
    add("Search", "fit", search_rows());
    add("Stopping and resuming", "fit", stopping_rows());
    add("Resources", "fit", resource_rows());
    add("Output", "fit", output_rows());
    return rows;
  }();
  return all;
}

}  // namespace orthant
