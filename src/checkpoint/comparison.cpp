#include "checkpoint/comparison.hpp"

#include <fmt/format.h>

#include "base/options.hpp"

namespace orthant::checkpoint {
namespace {

/// For a message; the checkpoint knows an option by "--" and its key.
std::string option_or_setting(const std::string& name) {
  for (const OptionRow& row : option_rows())
    if (row.recording != OptionRow::Recording::never && name == "--" + row.key)
      return "`" + row.name + "`";
  return name;
}

}  // namespace

void Comparison::refuse(const std::string& what, const std::string& then,
                        const std::string& now) const {
  throw InputError(fmt::format(
      "{}: this checkpoint is from another fit: {} was {}, and is {} now; repeat that fit, or "
      "delete the checkpoint to start afresh",
      name_, option_or_setting(what), then, now));
}

void Comparison::confirm(const Job& job) {
  std::map<std::string, std::string> options;
  const Json recorded = recorded_options(job);
  for (const auto& [key, value] : recorded.items())
    options["--" + key] = value.is_string() ? value.get<std::string>() : to_text(value);
  const bool is_new = checkpoint_.settings.empty();
  for (const auto& [name, value] : checkpoint_.settings)
    if (name.starts_with("--")) options.try_emplace(name, "not given");
  for (const auto& [name, value] : options) {
    if (!is_new && !checkpoint_.settings.contains(name)) refuse(name, "not given", value);
    confirm(name, value);
  }
}

void Comparison::confirm(const std::string& name, const std::string& value) {
  const std::string& earlier = checkpoint_.settings.try_emplace(name, value).first->second;
  // One number has several spellings.
  const Json number = Json::parse(value, nullptr, false);
  if (earlier != value && !(number.is_number() && number == Json::parse(earlier, nullptr, false)))
    refuse(name, earlier, value);
}

void Comparison::confirm(const std::string& read, const prepare::Survey& survey) {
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

}  // namespace orthant::checkpoint
