#include "pipeline/estimate.hpp"

#include <fmt/format.h>

#include "base/names.hpp"
#include "methods/abundances.hpp"
#include "metrics/metrics.hpp"
#include "pipeline/restarts.hpp"
#include "verdict/verdict.hpp"

namespace orthant::pipeline {
namespace {

Vector given_dark_level(const Options& options, Index channels) {
  const Vector level = options.offset ? to_vector(options.offset->values) : Vector::Zero(1);
  return level.size() == 1 ? Vector::Constant(channels, level(0)) : level;
}

/// One try at a fit, from the first read to the verdict. Data moves through its steps one way.
class Attempt {
 public:
  Attempt(const Context& context, const samples::Source& source, const prepare::Setup& setup,
          checkpoint::Checkpointer& checkpointer, Summary& summary)
      : context_(context),
        team_(context.team),
        source_(source),
        dark_level_(given_dark_level(setup.options, source.channels())),
        corrected_(source, setup.options.offset ? to_table(dark_level_.transpose().replicate(
                                                      std::ssize(source.input_bounds()) - 1, 1))
                                                : Table{}),
        setup_(setup),
        options_(setup.options),
        checkpointer_(checkpointer),
        summary_(summary),
        intake_(prepare::take_in(team_, corrected_, setup,
                                 [&](const std::string& read, const prepare::Survey& survey) {
                                   checkpointer.confirm(read, survey);
                                 })),
        frame_(prepare::make_frame(
            team_, stored_source(), intake_, setup,
            [&](const Matrix& premise) { return checkpointer.axes_trail(premise); })) {}

  /// None if the sources prove to be signed, and the data was not prepared for that.
  std::optional<Estimate> run() && {
    project();
    if (!search()) return std::nullopt;
    if (intake_.levelled) {
      model_.levels = intake_.levelled->levels();
      model_.level_keys = samples::input_keys(team_, source_);
    }
    if (options_.restarts > 0)
      measure_stability(team_, intake_.store, frame_, model_, options_, checkpointer_, summary_);
    team_.comm.on_root([&] { verdict::judge(evidence_, summary_); });
    return Estimate{{std::move(model_)}, std::move(intake_.store), std::move(readout_)};
  }

 private:
  void note(const std::string& text) const { optimize::add_note(options_, summary_, text); }
  const samples::Source& stored_source() const {
    return intake_.levelled ? *intake_.levelled : corrected_;
  }

  /// Rewrites the stored samples in the method's own coordinates.
  void project() {
    const prepare::Channels& channels = frame_.channels;
    const samples::Projection projection = team_.comm.on_root([&] {
      separator_ = methods::definition_of(options_.method).separator(frame_, options_);
      describe_input();
      const Matrix& matrix = separator_->projection();
      return intake_.gaps
                 ? prepare::projection_with_gaps(intake_.gaps->scaling, matrix, channels.mean,
                                                 channels.deviation, indices_of(frame_.span.used))
                 : samples::Projection(intake_.survey.scaling, matrix, channels.mean,
                                       channels.deviation);
    });
    const bool has_read_again = samples::project_in_place(
        team_, intake_.gaps ? intake_.gaps->source : stored_source(), projection, intake_.store);
    summary_.figures["input_reads"] += intake_.survey.reads + (has_read_again ? 1 : 0) +
                                       (setup_.eigensolver == Eigensolver::scalapack ? 1 : 0);
  }

  void describe_input() {
    const prepare::Survey& survey = intake_.survey;
    for (const auto& texts : {context_.notes, source_.notes(), survey.notes, frame_.span.notes})
      for (const std::string& text : texts) note(text);
    summary_.samples = source_.share().total_samples;
    summary_.masked_samples = survey.masked_samples;
    summary_.invalid_samples = summary_.samples - survey.masked_samples - survey.valid_samples;
    summary_.rank = frame_.span.rank() + frame_.span.unseen;
    summary_.eigenvalues = to_list(frame_.axes.variances);
    summary_.figures["total_variance"] = frame_.axes.variances.sum() + frame_.span.unseen_variance;
  }

  bool search() {
    bool is_found = false;
    samples::select_on_root(team_, intake_.store, options_.seed, [&](const samples::Samples& all) {
      summary_.seconds = checkpointer_.seconds();
      optimize::Monitor monitor(options_, summary_, all,
                                checkpointer_.search_trail(separator_->projection()), gauge());
      std::optional<methods::Separation> separation =
          separator_->separate({all, false, start()}, monitor);
      summary_.passes += all.passes();
      is_found = separation && !(intake_.has_steps && summary_.figures["signed"] > 0);
      if (!is_found) return all;
      examine(*separation);
      keep(*separation);
      return separation->fitted;
    });
    team_.comm.broadcast(is_found);
    return is_found;
  }

  /// Where a checkpoint cannot be followed exactly, the search starts from its estimate.
  std::optional<Table> start() const {
    const std::optional<Table>& saved = checkpointer_.start();
    if (!saved || saved->columns != frame_.sources || options_.most_sources)
      return options_.initial_mixing;
    note(
        "the checkpoint is from another program, kind of CPU or ScaLAPACK grid, so the search "
        "starts again from its estimate");
    return saved;
  }

  /// The errors against the truth, if that is given.
  optimize::Monitor::Gauge gauge() const {
    if (!options_.true_mixing) return {};
    const Matrix stored_mixing = separator_->projection() * to_matrix(*options_.true_mixing);
    return [this, stored_mixing](const optimize::Monitor::Step& step) {
      std::map<std::string, double> errors =
          metrics::separation_errors(step.unmixing() * stored_mixing);
      errors.merge(methods::definition_of(options_.method).errors(options_, step, stored_mixing));
      return errors;
    };
  }

  /// Gathers the verdict's evidence, and gives non-negative sources their endmembers.
  void examine(methods::Separation& separation) {
    const methods::Assumptions assumptions =
        methods::definition_of(options_.method).assumptions(options_, summary_);
    const std::optional<Abundances> abundances = context_.job.output.abundances;
    evidence_ = verdict::examine(frame_, separation, assumptions);
    const bool is_finite = !evidence_.sources.shapes.empty();
    if (abundances && !(assumptions.sources_are_non_negative && is_finite))
      throw InputError(frame_.name +
                       ": the sources prove to be signed, and so have no `abundances`; drop that, "
                       "or insist on a physical mixture with `positive_mixing`");
    if (!assumptions.sources_are_non_negative || !is_finite) return;
    Vector sums = methods::find_endmembers(separation, separator_->projection(),
                                           frame_.channels.mean, known_columns());
    if (abundances == Abundances::fractions) evidence_.sums_of_amounts = std::move(sums);
  }

  Index known_columns() const {
    return options_.fixed_columns ? options_.fixed_columns->columns : 0;
  }

  void keep(const methods::Separation& separation) {
    model_ = separation.model;
    model_.method = options_.method;
    model_.offset = to_list(to_vector(model_.offset) + dark_level_);
    model_.mean = to_list(frame_.channels.mean + dark_level_);
    if (model_.channel_weights.empty())
      model_.channel_weights = to_list(prepare::used_weights(frame_.span, frame_.channels));
    model_.source_names = options_.column_names;
    for (Index i = known_columns(); i < model_.mixing.columns && !options_.column_names.empty();
         ++i)
      model_.source_names.push_back(fmt::format("source {}", i));
    if (known_columns() > 0)
      summary_.figures["known_columns"] = static_cast<double>(known_columns());
    model_.deviation = to_list(frame_.channels.deviation);
    model_.channels_used = frame_.span.used;
    readout_ = separation.readout;
    summary_.termination = separation.outcome.termination;
    summary_.objective = separation.outcome.objective;
    const Index held_out = separation.fitted.held_out();
    summary_.saturated_samples = std::min(intake_.saturated, held_out);
    summary_.outliers = held_out - summary_.saturated_samples;
    if (held_out > 0)
      note(fmt::format(
          "{} outliers and {} saturated samples are left out of the fit; they still get sources",
          summary_.outliers, summary_.saturated_samples));
    checkpointer_.finish_search(model_.mixing);
  }

  const Context& context_;
  const samples::Team& team_;
  const samples::Source& source_;
  /// The one that the options give, and the source without it.
  Vector dark_level_;
  samples::LevelledSource corrected_;
  const prepare::Setup& setup_;
  const Options& options_;
  checkpoint::Checkpointer& checkpointer_;
  Summary& summary_;
  prepare::Intake intake_;
  // These are on the root.
  prepare::Frame frame_;
  std::unique_ptr<methods::Separator> separator_;
  Model model_;
  kernels::Readout readout_;
  verdict::Evidence evidence_;
};

void record_traffic(const samples::Team& team, Summary& summary) {
  std::array<Index, 2> bytes{team.storage.traffic->written, team.storage.traffic->read};
  team.comm.sum(bytes);
  summary.figures["scratch_bytes_written"] = static_cast<double>(bytes[0]);
  summary.figures["scratch_bytes_read"] = static_cast<double>(bytes[1]);
}

}  // namespace

prepare::Setup setup_for(const parallel::Ranks& comm, const samples::Source& source,
                         const Options& options) {
  methods::check_against_shape(source, options);
  const prepare::Needs needs = methods::definition_of(options.method).needs(options);
  return {options, needs, prepare::choose_eigensolver(comm, source.channels(), options, needs)};
}

Estimate estimate(const Context& context, const samples::Source& source, prepare::Setup setup,
                  checkpoint::Checkpointer& checkpointer) {
  const samples::Team& team = context.team;
  Summary summary;
  std::optional<Estimate> found = Attempt(context, source, setup, checkpointer, summary).run();
  if (!found) {
    // Only the work is carried over. A resumed fit gets here in the same way.
    summary = {.passes = summary.passes,
               .figures = {{"input_reads", summary.figures["input_reads"]}}};
    team.comm.on_root([&] {
      optimize::add_note(
          setup.options, summary,
          "signed data keeps all its dimensions and each input's level, so the fit starts again");
    });
    setup.needs.trusts_gap = false;
    setup.needs.levels = prepare::Levels::own;
    checkpointer.begin_attempt();
    found = Attempt(context, source, setup, checkpointer, summary).run();
  }
  record_traffic(team, summary);
  summary.choices["eigensolver"] = to_name(setup.eigensolver);
  summary.seconds = checkpointer.seconds();
  found.value().result.summary = std::move(summary);
  team.comm.broadcast(found->readout);
  return std::move(*found);
}

}  // namespace orthant::pipeline
