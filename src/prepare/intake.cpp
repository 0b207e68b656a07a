#include "prepare/intake.hpp"

#include "prepare/footprint.hpp"
#include "prepare/levels.hpp"
#include "prepare/screen.hpp"

namespace orthant::prepare {
namespace {

void survey_again(const samples::Team& team, const samples::Source& source, Intake& intake) {
  const int earlier_reads = intake.survey.reads;
  intake.survey = survey(team, source, &intake.store, intake.survey.is_wide);
  intake.survey.reads += earlier_reads;
}

/// Surveys the source again without its gross outliers: they spoil the moments and the scaling, and
/// can hide lesser ones.
void hold_out_faults(const samples::Team& team, const samples::Source& source, const Setup& setup,
                     Intake& intake) {
  for (int round = 0; round < 3; ++round) {
    bool changed = false;
    samples::select_on_root(
        team, intake.store, setup.options.seed, [&](const samples::Samples& all) {
          const Screened screened = screen(all, intake.survey, intake.saturated);
          intake.saturated = screened.saturated;
          changed = screened.samples.count() < all.count();
          return screened.samples;
        });
    team.comm.broadcast(changed);
    if (!changed) break;
    survey_again(team, source, intake);
  }
}

/// Steps between joined recordings would pass for sources, and crowd out as many true ones.
void level_inputs(const samples::Team& team, const samples::Source& source, Levels wanted,
                  Intake& intake) {
  const std::vector<Index> bounds = source.input_bounds();
  if (wanted == Levels::shared || bounds.size() <= 2) return;
  const samples::InputMeans means = samples::input_means(team, intake.store, bounds);
  const LevelSteps steps = team.comm.on_root([&] { return level_steps(means, intake.survey); });
  if (steps.levels.rows == 0) return;
  intake.has_steps = wanted == Levels::own_if_signed && !steps.are_offsets;
  if (intake.has_steps) return;
  survey_again(team, intake.levelled.emplace(source, steps.levels), intake);
  intake.survey.notes.emplace_back("the inputs lie at different levels, and each keeps its own");
}

/// Replaces the survey and the store by ones that keep samples with gaps.
void keep_gaps(const samples::Team& team, const samples::Source& source, const Setup& setup,
               Intake& intake) {
  Survey& found = intake.survey;
  const std::vector<double>& guesses = found.scaling.shift;
  const Survey rough = survey(team, GapSource(source, guesses, found.dead_channels), nullptr, true);
  if (rough.valid_samples == found.valid_samples) {
    // The invalid samples have no value at all.
    found = survey(team, source, &intake.store);
    return;
  }
  const GapSource flagged(source, means_without_gaps(rough, guesses), found.dead_channels);
  intake.store = {{}, 1, setup.options.precision};  // frees its memory first
  intake.store = allocate_store(team, flagged, setup);
  Survey doubled = survey(team, flagged, &intake.store);
  doubled.reads += found.reads + rough.reads;
  doubled.notes.insert(doubled.notes.begin(), found.notes.begin(), found.notes.end());
  found = pairwise_survey(doubled);
  intake.gaps.emplace(Intake::Gaps{flagged, doubled.scaling});
}

}  // namespace

Intake take_in(const samples::Team& team, const samples::Source& source, const Setup& setup,
               const std::function<void(const std::string&, const Survey&)>& on_survey) {
  const bool wants_gaps = setup.needs.keeps_gaps && !setup.is_wide();
  Intake intake{allocate_store(team, source, setup)};
  Survey& found = intake.survey;
  found = survey(team, source, &intake.store, setup.is_wide(), wants_gaps);
  team.comm.on_root([&] { on_survey("complete", found); });
  if (setup.needs.screening && !team.keeps_outliers) hold_out_faults(team, source, setup, intake);
  level_inputs(team, source, setup.needs.levels, intake);
  if (wants_gaps && found.valid_samples + found.masked_samples < source.share().total_samples) {
    keep_gaps(team, source, setup, intake);
    team.comm.on_root([&] { on_survey("with_gaps", found); });
  }
  return intake;
}

}  // namespace orthant::prepare
