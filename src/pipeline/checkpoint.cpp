#include "pipeline/checkpoint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <orthant/error.hpp>

#include "linalg/dense.hpp"

namespace orthant::pipeline {
namespace {

constexpr Index axes_section = 0;
constexpr Index search_section = 1;
constexpr Index first_restart_section = 2;
constexpr Index past_all_loops = std::numeric_limits<Index>::max();

}  // namespace

Checkpointer::Checkpointer(std::string name, Checkpoint checkpoint, Writer write,
                           std::optional<double> interval)
    : name_(std::move(name)),
      checkpoint_(std::move(checkpoint)),
      write_(std::move(write)),
      interval_(interval),
      earlier_seconds_(checkpoint_.seconds) {
  if (!checkpoint_.position) checkpoint_.position = Position{.start = checkpoint_.estimate};
}

void Checkpointer::refuse(const std::string& what, const std::string& then,
                          const std::string& now) const {
  throw InputError(fmt::format(
      "{}: this checkpoint is from another fit: {} was {}, and is {} now; repeat that fit, or "
      "delete the checkpoint to start afresh",
      name_, what, then, now));
}

void Checkpointer::confirm_options(std::map<std::string, std::string> options) {
  const bool is_new = checkpoint_.settings.empty();
  for (const auto& [name, value] : checkpoint_.settings)
    if (name.starts_with("--")) options.try_emplace(name, "not given");
  for (const auto& [name, value] : options) {
    if (!is_new && !checkpoint_.settings.contains(name)) refuse(name, "not given", value);
    confirm(name, value);
  }
}

void Checkpointer::confirm(const std::string& name, const std::string& value) {
  const std::string& earlier = checkpoint_.settings.try_emplace(name, value).first->second;
  if (earlier != value) refuse(name, earlier, value);
}

void Checkpointer::confirm(const std::string& read, const samples::Survey& survey) {
  const Vector mean = survey.mean();
  const Vector deviation = survey.deviation();
  const Index d = mean.size();
  const auto count = static_cast<double>(survey.valid_samples);
  Vector now(3 + 2 * d);
  now << count, static_cast<double>(survey.fitted_samples), survey.checksum, mean, deviation;
  const Vector then = to_vector(checkpoint_.surveys.try_emplace(read, to_list(now)).first->second);
  const auto compare = [&](Index i, double tolerance, const auto& describe) {
    if (std::abs(now(i) - then(i)) > tolerance)
      refuse(describe(), fmt::format("{:.13g}", then(i)), fmt::format("{:.13g}", now(i)));
  };
  if (then.size() != now.size())
    refuse("the data's channel count", std::to_string((then.size() - 3) / 2), std::to_string(d));
  compare(0, 0, [] { return "the data's count of valid, unmasked samples"; });
  compare(1, 0, [] { return "the data's count of samples to fit"; });
  // Another kind of CPU rounds differently.
  constexpr double rounding = 1e-11;
  for (Index j = 0; j < d; ++j) {
    const double tolerance = rounding * (std::abs(mean(j)) + deviation(j));
    compare(3 + j, tolerance, [j] { return fmt::format("the data's mean in channel {}", j); });
    compare(3 + d + j, tolerance,
            [j] { return fmt::format("the data's deviation in channel {}", j); });
  }
  compare(2, rounding * (count * survey.variances.cwiseAbs().cwiseSqrt().sum() + std::abs(now(2))),
          [] { return "the data's checksum"; });
}

optimize::Trail Checkpointer::open(Index section, const Matrix& premise) {
  if (!write_) return {};
  Position::Section& saved = position().sections[section];
  if (const std::uint64_t now = optimize::digest(premise); saved.premise != now) saved = {now, {}};
  return {saved.marks, std::min(interval_.value_or(1), 0.01),
          [this, section](const Matrix& point, Index loop, Index iteration) {
            if (section == search_section) unmixing_ = point;
            reach(section, loop, iteration);
          }};
}

optimize::Trail Checkpointer::axes_trail(const Matrix& premise) {
  return open(axes_section, premise);
}

optimize::Trail Checkpointer::search_trail(const Matrix& projection) {
  if (!write_) return {};
  Position& now = position();
  if (now.sections.contains(search_section) &&
      now.sections[search_section].premise != optimize::digest(projection)) {
    now.sections.erase(now.sections.find(search_section), now.sections.end());
    now.furthest = {};
    now.restarts.clear();
    now.start = checkpoint_.estimate;
  }
  projection_ = projection;
  unmixing_ = Matrix();
  return open(search_section, projection);
}

void Checkpointer::finish_search(const Table& mixing) {
  has_searched_ = true;
  checkpoint_.estimate = mixing;
  unmixing_ = Matrix();
  reach(search_section, past_all_loops, 0);
}

optimize::Trail Checkpointer::restart_trail() {
  return open(first_restart_section + std::ssize(position().restarts), projection_);
}

void Checkpointer::finish_restart(Restart run) {
  const Index section = first_restart_section + std::ssize(position().restarts);
  position().sections.erase(section);
  position().restarts.push_back(std::move(run));
  reach(section, past_all_loops, 0);
}

void Checkpointer::reach(Index section, Index loop, Index iteration) {
  const std::array<Index, 4> here{position().ignores_gap ? 1 : 0, section, loop, iteration};
  if (here <= position().furthest) return;
  position().furthest = here;
  has_gained_ = true;
  const double now = stopwatch_.seconds();
  const double usual = std::max(std::clamp(now / 2, 1.0, 60.0), 100 * save_seconds_);
  if (write_ && now - saved_at_ >= interval_.value_or(usual)) save();
}

void Checkpointer::save() {
  const double start = stopwatch_.seconds();
  if (unmixing_.size() > 0 && unmixing_.allFinite()) {
    const Matrix mixing = linalg::pseudo_inverse(projection_) * linalg::pseudo_inverse(unmixing_);
    if (mixing.allFinite()) checkpoint_.estimate = to_table(mixing);
  }
  checkpoint_.seconds = earlier_seconds_ + start;
  write_(checkpoint_);
  saved_at_ = stopwatch_.seconds();
  save_seconds_ = saved_at_ - start;
}

}  // namespace orthant::pipeline
