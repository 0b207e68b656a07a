#include "report/traces.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/units.hpp"
#include "report/markup.hpp"

namespace orthant::report {
namespace {

/// About two to a pixel, so that each wave shows.
constexpr Index close_up_samples = 800;
/// Beyond this a trace is a band, which needs a close-up and would hide others.
constexpr Index most_distinct_samples = 4 * close_up_samples;

std::string sample_label(const Panel& panel) {
  const std::optional<Coordinate>& coordinate = panel.coordinates[0];
  return coordinate ? with_unit(coordinate->name, coordinate->unit) : "sample";
}

/// Of `count` samples from `first`, `step` apart.
std::vector<double> sample_places(const Panel& panel, Index first, Index count, double step = 1) {
  const Coordinate coordinate = panel.coordinates[0].value_or(Coordinate());
  std::vector<double> places = counting(count, step);
  for (double& place : places) place = coordinate.at(first + static_cast<Index>(place));
  return places;
}

/// Stretches are spread out to meet.
std::vector<double> glimpsed_places(const Panel& panel) {
  const Index seen = panel.amounts.values.rows();
  return sample_places(panel, 0, seen,
                       static_cast<double>(panel.shape[0]) / static_cast<double>(seen));
}

Axis sample_axis(const Panel& panel, std::span<const double> places) {
  return has_bars(panel) ? Axis::of_bars("sample", panel.shape[0], panel.sample_names)
                         : Axis::around(sample_label(panel), places);
}

std::vector<double> values_of(const Panel& panel, const Look& look) {
  const auto column = look.in(panel).values.col(look.column);
  return {column.begin(), column.end()};
}

std::string close_up(const Panel& panel, const Look& look, Size size) {
  const std::vector<double> values = values_of(panel, look);
  const std::vector<Index>& starts = look.in(panel).starts;
  const Index stretch = std::ssize(values) / std::ssize(starts);
  const Index count = std::min(close_up_samples, stretch);
  const auto height = [](double value) { return std::isfinite(value) ? std::abs(value) : 0; };
  const Index peak = std::ranges::max_element(values, {}, height) - values.begin();
  const Index within = std::clamp<Index>(peak % stretch - count / 2, 0, stretch - count);
  const std::vector<double> places = sample_places(panel, starts[peak / stretch] + within, count);
  const auto part = std::span(values).subspan(peak - peak % stretch + within, count);
  Chart chart(size, Axis::around(sample_label(panel), places), Axis::around(look.quantity, part));
  chart.line(places, part, look.series);
  return chart.svg();
}

}  // namespace

bool has_bars(const Panel& panel) {
  return !panel.is_map() && panel.shape[0] <= most_bars && !panel.coordinates[0];
}

bool is_along_spectrum(const Panel& panel) {
  const std::optional<Coordinate>& axis = panel.coordinates[0];
  // A line scan has lengths too.
  return !panel.is_map() && axis && is_axis(*axis) && !is_time(*axis) && axis->name != "x";
}

std::string trace_of(const Panel& panel, const Look& look, Size size, bool has_x, bool has_y) {
  const std::vector<double> places = glimpsed_places(panel);
  const std::array ends{look.least, look.most,
                        has_bars(panel) || look.part == &Panel::residual ? 0 : look.low};
  Chart chart(size, sample_axis(panel, places).hidden(!has_x),
              Axis::around(look.quantity, ends).hidden(!has_y));
  if (has_bars(panel)) {
    chart.bars(places, values_of(panel, look), bar_width, look.series);
  } else {
    chart.line(places, values_of(panel, look), look.series);
  }
  return chart.svg();
}

std::string trace_figure(const Panel& panel, const Look& look, Size size) {
  if (panel.shape[0] <= most_distinct_samples)
    return figure(trace_of(panel, look, size), "All samples");
  const Size half{size.width, size.height / 2};
  return figure(trace_of(panel, look, half) + close_up(panel, look, half),
                look.in(panel).starts.size() > 1
                    ? "Evenly spread stretches, and the samples around their largest value"
                    : "All samples, and those around the largest value");
}

std::string traces_together(const Panel& panel, std::span<const Look> looks, Size size) {
  if (has_bars(panel)) {
    std::vector<std::vector<double>> layers;
    for (const Look& look : looks) layers.push_back(values_of(panel, look));
    return stacked_bars(size, sample_axis(panel, {}), looks[0].quantity, std::move(layers));
  }
  if (panel.shape[0] > most_distinct_samples && !is_along_spectrum(panel)) return {};
  const std::vector<double> places = glimpsed_places(panel);
  std::vector<double> ends;
  for (const Look& look : looks) ends.insert(ends.end(), {look.least, look.most, look.low});
  Chart chart(size, sample_axis(panel, places), Axis::around(looks[0].quantity, ends));
  for (const Look& look : looks) chart.line(places, values_of(panel, look), look.series);
  return chart.svg();
}

std::string about_traces(const Panel& panel) {
  const std::size_t stretches = panel.amounts.starts.size();
  return counted(static_cast<double>(panel.shape[0]), "sample") +
         (stretches > 1
              ? ", of which " + std::to_string(stretches) + " evenly spread stretches are drawn."
              : ".");
}

}  // namespace orthant::report
