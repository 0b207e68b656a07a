#include "report/diagnostics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "report/chart.hpp"
#include "report/markup.hpp"

namespace orthant::report {
namespace {

constexpr Size diagnostic_size{365, 186};

using History = std::map<std::string, std::vector<double>>;

/// Curves over the steps, on a logarithmic axis, broken where a stage ends.
std::string history_chart(const History& history, const std::vector<std::string>& names,
                          const std::string& label) {
  std::vector<double> all;
  for (const std::string& name : names)
    all.insert(all.end(), history.at(name).begin(), history.at(name).end());
  const Index count = std::ssize(history.at(names[0]));
  const std::vector<double> steps = counting(count);
  Chart chart(diagnostic_size, Axis::around("step", steps), Axis::around(label, all, true));
  const std::vector<double> stages =
      history.contains("stage") ? history.at("stage") : std::vector<double>(count);
  for (Index first = 0, end = 0; first < count; first = end) {
    ++end;
    while (end < count && stages[end] == stages[first]) ++end;
    chart.divide(static_cast<double>(end) - 0.5);
    for (Index series = 0; series < std::ssize(names); ++series) {
      const auto x = std::span(steps).subspan(first, end - first);
      const auto y = std::span(history.at(names[series])).subspan(first, end - first);
      chart.line(x, y, names.size() > 1 ? series : plain_series);
      if (x.size() < 4) chart.dots(x, y, names.size() > 1 ? series : plain_series);
    }
  }
  return chart.svg();
}

}  // namespace

std::string histogram_figure(const Look& look, Size size) {
  const double width = (look.high - look.first_bin) / static_cast<double>(look.density.size());
  std::vector<double> centres = counting(std::ssize(look.density), width);
  for (double& centre : centres) centre += look.first_bin + width / 2;
  Chart chart(size, Axis::around(look.quantity, std::array{look.first_bin, look.high}),
              Axis::around("density", std::array{0.0, std::ranges::max(look.density)}));
  chart.bars(centres, look.density, width, look.series);
  return figure(chart.svg(), fmt::format("Skewness {:.2f}, excess kurtosis {:.1f}", look.skewness,
                                         look.kurtosis));
}

std::string eigenvalue_figure(const Content& content) {
  const Index k = content.model.mixing.columns;
  const auto values =
      std::span(content.summary.eigenvalues)
          .first(std::min(std::ssize(content.summary.eigenvalues), std::max<Index>(4 * k, 40)));
  if (values.empty()) return {};
  std::vector<double> numbers = counting(std::ssize(values) + 1);
  const auto places = std::span(numbers).subspan(1);
  Chart chart(diagnostic_size, {"number", 0, numbers.back() + 1},
              Axis::around("eigenvalue", values, true));
  chart.line(places, values, plain_series);
  if (values.size() <= 200) chart.dots(places, values, plain_series);
  chart.divide(static_cast<double>(k) + 0.5);
  return figure(chart.svg(), "Eigenvalues of the covariance. Those left of the dashes are kept.");
}

std::string convergence_figures(const Content& content) {
  History history = content.summary.history;
  if (content.summary.iterations == 0 || !history.contains("objective") ||
      history.at("objective").empty())
    return {};
  const auto has = [&](const std::string& name) { return history.contains(name); };
  std::string figures;
  if (has("distance"))
    figures += figure(history_chart(history, {"distance"}, "distance left"),
                      "The figure that is held against the tolerance. Dashes divide the stages.");
  // Objectives compare only within a stage.
  const std::vector<double>& objectives = history.at("objective");
  std::map<double, double> lowest;
  const auto stage = [&](std::size_t i) { return has("stage") ? history.at("stage")[i] : 0; };
  for (std::size_t i = 0; i < objectives.size(); ++i)
    lowest[stage(i)] =
        std::min(lowest.try_emplace(stage(i), objectives[i]).first->second, objectives[i]);
  std::vector<double>& excess = history["excess"];
  for (std::size_t i = 0; i < objectives.size(); ++i)
    excess.push_back(objectives[i] - lowest[stage(i)]);
  figures += figure(history_chart(history, {"excess"}, "objective"),
                    "The objective, above its lowest in each stage");
  std::vector<std::string> errors;
  std::string legend;
  for (const std::string name : {"e_mse", "e_orth", "e_perm", "e_white", "amari"}) {
    if (!has(name)) continue;
    legend += " " + keyed(std::ssize(errors), name);
    errors.push_back(name);
  }
  if (!errors.empty())
    figures += figure(history_chart(history, errors, "error"), "Against the truth:" + legend);
  return figures;
}

}  // namespace orthant::report
