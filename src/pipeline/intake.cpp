#include "pipeline/intake.hpp"

#include "nonneg/nonneg.hpp"
#include "pipeline/frame.hpp"
#include "pipeline/noisy_space.hpp"
#include "pipeline/resources.hpp"
#include "pipeline/screen.hpp"

namespace orthant::pipeline {
namespace {

/// Surveys the source again without its gross outliers: they spoil the moments and the scaling, and
/// can hide lesser ones.
void hold_out_faults(const samples::Team& team, const samples::Source& source,
                     const Options& options, Intake& intake, Summary& summary) {
  for (int round = 0; round < 3; ++round) {
    bool changed = false;
    samples::run_on_root(team, intake.store, options.seed, [&](const samples::Samples& samples) {
      const samples::Survey& survey = intake.survey;
      changed = survey.is_wide ? screen_wide(samples, survey)
                               : screen({samples, survey.moments}, summary);
    });
    team.comm.broadcast(changed);
    if (!changed) break;
    const int earlier_reads = intake.survey.reads;
    intake.survey = samples::survey(team, source, &intake.store, intake.survey.is_wide);
    intake.survey.reads += earlier_reads;
  }
}

/// Replaces the survey and the store by ones that keep samples with gaps.
void keep_gaps(const samples::Team& team, const samples::Source& source, const Options& options,
               Intake& intake) {
  samples::Survey& survey = intake.survey;
  const std::vector<double>& guesses = survey.scaling.shift;
  const samples::Survey rough = samples::survey(
      team, samples::GapSource(source, guesses, survey.dead_channels), nullptr, true);
  if (rough.valid_samples == survey.valid_samples) {
    // The invalid samples have no value at all.
    survey = samples::survey(team, source, &intake.store);
    return;
  }
  const samples::GapSource flagged(source, samples::means_without_gaps(rough, guesses),
                                   survey.dead_channels);
  intake.store = {{}, 1, options.precision};  // frees its memory first
  intake.store = allocate_store(team, flagged, options);
  samples::Survey doubled = samples::survey(team, flagged, &intake.store);
  doubled.reads += survey.reads + rough.reads;
  doubled.notes.insert(doubled.notes.begin(), survey.notes.begin(), survey.notes.end());
  survey = samples::pairwise_survey(doubled);
  intake.gaps.emplace(Intake::Gaps{flagged, doubled.scaling});
}

}  // namespace

Intake take_in(const samples::Team& team, const samples::Source& source, const Options& options,
               Checkpointer& checkpointer, Summary& summary) {
  const bool is_wide = choose_eigensolver(source.channels(), options) != Eigensolver::root;
  const bool wants_gaps = integrates_gaps(options) && !is_wide;
  Intake intake{allocate_store(team, source, options)};
  samples::Survey& survey = intake.survey;
  survey = samples::survey(team, source, &intake.store, is_wide, wants_gaps);
  team.comm.on_root([&] { checkpointer.confirm("complete", survey); });
  if (nonneg::is_refined(options)) hold_out_faults(team, source, options, intake, summary);
  if (wants_gaps && survey.valid_samples + survey.masked_samples < source.share().total_samples) {
    keep_gaps(team, source, options, intake);
    team.comm.on_root([&] { checkpointer.confirm("with_gaps", survey); });
  }
  return intake;
}

}  // namespace orthant::pipeline
