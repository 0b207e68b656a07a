#include "report/spectra.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "report/markup.hpp"

namespace orthant::report {
namespace {

/// A step this many times its neighbours' is where bands were cut out, and no line crosses it.
constexpr double least_gap = 4;
/// Of the axis: a narrower gap would not show.
constexpr double least_gap_share = 0.005;
/// A spectrum this many times lower than another is hard to read beside it.
constexpr double most_unlike_peaks = 4;

struct Curve {
  std::vector<double> values;
  Index series = 0;
};

Curve curve_of(const Model& model, std::vector<double> values, Index series) {
  for (std::size_t j = 0; j < values.size(); ++j)
    if (model.channels_used[j] == 0) values[j] = std::nan("");
  return {std::move(values), series};
}

Curve column_curve(const Content& content, Index source) {
  const Table& columns = content.columns();
  std::vector<double> values(columns.rows);
  for (Index j = 0; j < columns.rows; ++j) values[j] = columns(j, source);
  return curve_of(content.model, std::move(values), source);
}

void draw_bands(Chart& chart, std::span<const double> places, const Curve& curve) {
  const Index count = std::ssize(places);
  const auto step = [&](Index i) { return std::abs(places[i] - places[i - 1]); };
  const auto follows_gap = [&](Index i) {
    return i > 1 && i + 1 < count && step(i) > least_gap * std::max(step(i - 1), step(i + 1)) &&
           step(i) > least_gap_share * std::abs(places.back() - places.front());
  };
  for (Index first = 0, end = 1; end <= count; ++end) {
    if (end < count && !follows_gap(end)) continue;
    chart.line(places.subspan(first, end - first),
               std::span(curve.values).subspan(first, end - first), curve.series);
    first = end;
  }
}

std::string channel_chart(const Content& content, const std::vector<Curve>& curves,
                          const std::string& label, Size size, bool has_axes = true) {
  const Reading& reading = content.model.reading;
  const Index d = content.model.mixing.rows;
  const std::optional<Coordinate>& coordinate = reading.channel_coordinate;
  const std::vector<double> places = positions_of(coordinate.value_or(Coordinate()), d);
  const Axis x = coordinate ? Axis::around(with_unit(coordinate->name, coordinate->unit), places)
                            : Axis::of_bars("channel", d, reading.channel_names);
  std::vector<double> all{0};
  for (const Curve& curve : curves) all.insert(all.end(), curve.values.begin(), curve.values.end());
  Chart chart(size, x.hidden(!has_axes), Axis::around(label, all).hidden(!has_axes));
  for (const Curve& curve : curves) {
    if (d <= most_bars && !coordinate && curves.size() == 1) {
      chart.bars(places, curve.values, bar_width, curve.series);
      continue;
    }
    draw_bands(chart, places, curve);
    if (d <= most_bars && has_axes) chart.dots(places, curve.values, curve.series);
  }
  return chart.svg();
}

std::string column_label(const Content& content) {
  return with_unit(content.model.endmembers.rows > 0 ? "endmember" : "weight", content.unit);
}

}  // namespace

std::string spectrum_of(const Content& content, Index source, Size size, bool has_axes) {
  return channel_chart(content, {column_curve(content, source)}, column_label(content), size,
                       has_axes);
}

std::string spectra_figures(const Content& content, Index count) {
  std::vector<Curve> curves;
  std::vector<double> peaks;
  for (Index source = 0; source < count; ++source) {
    double& peak = peaks.emplace_back(0);
    for (const double value : curves.emplace_back(column_curve(content, source)).values)
      peak = std::fmax(peak, std::abs(value));
  }
  const bool are_unlike = std::ranges::max(peaks) > most_unlike_peaks * std::ranges::min(peaks);
  const Size size{are_unlike ? 560 : 860, 300};
  std::string html = figure(channel_chart(content, curves, column_label(content), size),
                            escape("In " + content.units()));
  if (!are_unlike) return html;
  for (Index source = 0; source < count; ++source)
    for (double& value : curves[source].values) value /= peaks[source];
  return html + figure(channel_chart(content, curves, "share of the peak", size),
                       "Each scaled to its peak");
}

std::string amounts_figures(const Content& content, Index count) {
  const Reading& reading = content.model.reading;
  const Index d = content.model.mixing.rows;
  if (d > most_bars || reading.channel_coordinate || !content.is_non_negative())
    return spectra_figures(content, count);
  std::vector<std::vector<double>> layers(count);
  for (Index source = 0; source < count; ++source)
    layers[source] = column_curve(content, source).values;
  return figure(stacked_bars({860, 300}, Axis::of_bars("channel", d, reading.channel_names),
                             with_unit("amount", content.unit), std::move(layers)),
                escape("In " + content.units()));
}

std::string offset_figure(const Content& content) {
  const Model& model = content.model;
  return figure(
      channel_chart(
          content,
          {curve_of(model, model.mean, faint_series), curve_of(model, model.offset, plain_series)},
          with_unit("level", content.unit), {860, 170}),
      keyed(plain_series, "Offset") + " &ensp; " + keyed(faint_series, "Mean of the fitted data"));
}

}  // namespace orthant::report
