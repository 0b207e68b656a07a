#include "report/figures.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "report/chart.hpp"
#include "report/picture.hpp"

namespace orthant::report {
namespace {

constexpr int card_height = 190;

std::string figure(const std::string& body, const std::string& caption) {
  return fmt::format("<figure>{}<figcaption>{}</figcaption></figure>\n", body, caption);
}

std::string map_figure(const Content& content, Index source, const Distribution& distribution) {
  const Glimpse& glimpse = content.sources;
  // Signed values about zero get a colour for each sign.
  const bool is_signed = !content.is_non_negative() &&
                         distribution.low < -0.5 * distribution.high && distribution.high > 0;
  const double high =
      is_signed ? std::max(distribution.high, -distribution.low) : distribution.high;
  const double low = is_signed ? -high : distribution.low;
  const auto sides = std::span(glimpse.shape).last(2);
  const double aspect =
      std::clamp(static_cast<double>(sides[1]) / static_cast<double>(sides[0]), 0.25, 4.0);
  return figure(
      fmt::format(R"(<img alt="Source {}" width="{:.0f}" height="{:.0f}" src="{}">)", source,
                  300 * std::min(aspect, 1.0), 300 / std::max(aspect, 1.0),
                  picture_url(glimpse.map.col(source), glimpse.map_width, low, high, is_signed)),
      fmt::format("{} {:.2f} to {} {:.2f}{}", is_signed ? "Blue" : "Black",
                  std::round(100 * low) / 100 + 0.0, is_signed ? "red" : "white", high,
                  glimpse.shape.size() > 2 ? "; the middle slice" : ""));
}

std::string trace(std::span<const double> values, double first, double step, int height) {
  std::vector<double> places = counting(std::ssize(values), step);
  for (double& place : places) place += first;
  Chart chart(470, height, Axis::around("sample", places), Axis::around("source", values));
  chart.line(places, values);
  return chart.svg();
}

std::string trace_figure(const Glimpse& glimpse, Index source) {
  const std::vector<double> values(glimpse.values.col(source).begin(),
                                   glimpse.values.col(source).end());
  const Index count = glimpse.shape.empty() ? 1 : glimpse.shape[0];
  const Index shown = std::ssize(values);
  if (shown < count)
    return figure(
        trace(values, 0, static_cast<double>(count) / static_cast<double>(shown), card_height),
        "Evenly spread stretches of the samples");
  constexpr Index close_up = 800;
  if (count <= 4 * close_up) return figure(trace(values, 0, 1, card_height), "All samples");
  const auto size = [](double value) { return std::isfinite(value) ? std::abs(value) : 0; };
  const Index peak = std::max_element(values.begin(), values.end(),
                                      [&](double a, double b) { return size(a) < size(b); }) -
                     values.begin();
  const Index first = std::clamp<Index>(peak - close_up / 2, 0, count - close_up);
  return figure(trace(values, 0, 1, 120) + trace(std::span(values).subspan(first, close_up),
                                                 static_cast<double>(first), 1, 120),
                "All samples, and those around the largest value");
}

using History = std::map<std::string, std::vector<double>>;

/// Curves over the steps, on a logarithmic axis, broken where a stage ends.
std::string history_chart(const History& history, const std::vector<std::string>& names,
                          const std::string& label) {
  std::vector<double> all;
  for (const std::string& name : names)
    all.insert(all.end(), history.at(name).begin(), history.at(name).end());
  const Index count = std::ssize(history.at(names[0]));
  const std::vector<double> steps = counting(count);
  Chart chart(375, 220, Axis::around("step", steps), Axis::around(label, all, true));
  const std::vector<double> stages =
      history.contains("stage") ? history.at("stage") : std::vector<double>(count);
  for (Index first = 0, end = 0; first < count; first = end) {
    ++end;
    while (end < count && stages[end] == stages[first]) ++end;
    chart.divide(static_cast<double>(end) - 0.5);
    for (int series = 0; series < std::ssize(names); ++series) {
      const auto x = std::span(steps).subspan(first, end - first);
      const auto y = std::span(history.at(names[series])).subspan(first, end - first);
      chart.line(x, y, series);
      if (x.size() < 4) chart.dots(x, y, series);
    }
  }
  return chart.svg();
}

}  // namespace

std::string source_figure(const Content& content, Index source, const Distribution& distribution) {
  return content.sources.map_width > 0 ? map_figure(content, source, distribution)
                                       : trace_figure(content.sources, source);
}

std::string mixing_figure(const Content& content, Index source) {
  const Model& model = content.model;
  const Index d = model.mixing.rows;
  std::vector<double> column(d);
  for (Index j = 0; j < d; ++j) {
    const double value = model.mixing(j, source);
    column[j] = model.channels_used[j] != 0 || value != 0 ? value : std::nan("");
  }
  const bool has_names = std::ssize(content.channel_names) == d && d <= 40;
  const bool is_spectrum = !has_names && (d > 24 || !content.channel_positions.empty());
  const std::vector<double> places =
      is_spectrum && !content.channel_positions.empty() ? content.channel_positions : counting(d);
  Axis x = is_spectrum ? Axis::around(content.channel_axis, places)
                       : Axis{"channel", -0.6, static_cast<double>(d) - 0.4};
  for (Index j = 0; j < d && !is_spectrum; ++j)
    x.names.push_back(has_names ? content.channel_names[j] : std::to_string(j));
  column.push_back(0);  // so that the axis has it
  Chart chart(380, card_height, x, Axis::around("weight", column));
  if (is_spectrum) {
    chart.line(places, column);
  } else {
    chart.bars(places, column, 0.75);
  }
  return figure(chart.svg(), "Mixing column, in the data's units");
}

std::string histogram_figure(const Content& content, Index source,
                             const Distribution& distribution) {
  constexpr Index bins = 60;
  const std::array ends{
      content.is_non_negative() ? std::min(distribution.low, 0.0) : distribution.low,
      distribution.low, distribution.high};
  const Axis x = Axis::around("value", ends);
  const double width = (x.high - x.low) / bins;
  std::vector<double> density(bins);
  for (const float value : content.sources.values.col(source))
    if (const double bin = (value - x.low) / width; bin >= 0 && bin < bins)
      density[static_cast<Index>(bin)] += 1 / (distribution.count * width);
  std::vector<double> centres = counting(bins, width);
  for (double& centre : centres) centre += x.low + width / 2;
  Chart chart(260, card_height, x,
              {"density", 0, 1.05 * *std::max_element(density.begin(), density.end()) + 1e-9});
  chart.bars(centres, density, width);
  chart.divide(0);
  return figure(chart.svg(), fmt::format("Skewness {:.2f}, excess kurtosis {:.1f}",
                                         distribution.skewness, distribution.kurtosis));
}

std::string spectrum_figure(const Content& content) {
  const Index k = content.model.mixing.columns;
  const auto values =
      std::span(content.eigenvalues)
          .first(std::min(std::ssize(content.eigenvalues), std::max<Index>(4 * k, 40)));
  std::vector<double> numbers = counting(std::ssize(values) + 1);
  const auto places = std::span(numbers).subspan(1);
  Chart chart(375, 220, {"number", 0, numbers.back() + 1},
              Axis::around("eigenvalue", values, true));
  chart.line(places, values);
  if (values.size() <= 200) chart.dots(places, values);
  chart.divide(static_cast<double>(k) + 0.5);
  return figure(chart.svg(), "Eigenvalues of the covariance. Those left of the dashes are kept.");
}

std::string convergence_figures(const Content& content) {
  History history = content.history;
  if (!history.contains("objective") || history.at("objective").empty()) return {};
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
    legend += fmt::format(R"( <b class="s{}">{}</b>)", errors.size(), name);
    errors.push_back(name);
  }
  if (!errors.empty())
    figures += figure(history_chart(history, errors, "error"), "Against the truth:" + legend);
  return figures;
}

}  // namespace orthant::report
