#include "report/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "report/markup.hpp"

namespace orthant::report {
namespace {

// In pixels.
constexpr double left_margin = 62;
constexpr double right_margin = 16;
constexpr double top_margin = 7;
constexpr double bare_margin = 3;
constexpr double ticks_height = 34;
constexpr double letter_width = 5.6;
/// Asking for so many gives at least two, as round steps are up to 2.5 times too long.
constexpr double least_ticks = 5;
/// Longer names would take the room of the plot.
constexpr std::size_t most_letters = 18;

/// The middle goes, as names mostly differ at an end.
std::string shortened(const std::string& name) {
  std::vector<std::size_t> letters;
  for (std::size_t i = 0; i < name.size(); ++i)
    if ((name[i] & 0xc0) != 0x80) letters.push_back(i);  // no continuation in UTF-8
  if (letters.size() <= most_letters) return name;
  return name.substr(0, letters[most_letters / 2 - 1]) + "…" +
         name.substr(letters[letters.size() - most_letters / 2]);
}

double room_below(const Axis& axis) {
  if (axis.is_hidden) return bare_margin;
  std::size_t longest = 0;
  for (const std::string& name : axis.names) longest = std::max(longest, name.size());
  return std::max(ticks_height,
                  letter_width * static_cast<double>(std::min(longest, most_letters) + 2));
}

/// 0 at the axis's low end, and 1 at its high end.
double share_along(const Axis& axis, double value) {
  return axis.is_logarithmic ? std::log(value / axis.low) / std::log(axis.high / axis.low)
                             : (value - axis.low) / (axis.high - axis.low);
}

/// About `count` round values.
std::vector<double> ticks(const Axis& axis, double count) {
  const double low = axis.is_logarithmic ? std::log10(axis.low) : axis.low;
  const double high = axis.is_logarithmic ? std::log10(axis.high) : axis.high;
  const double rough = (high - low) / count;
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  double step = decade * (rough > 5 * decade ? 10 : rough > 2 * decade ? 5 : 2);
  if (axis.is_logarithmic) step = std::ceil(rough);
  if (axis.is_whole) step = std::max(step, 1.0);
  std::vector<double> values;
  for (int i = 0; i <= count + 1; ++i)
    if (const double at = (std::ceil(low / step) + i) * step; at <= high)
      values.push_back(axis.is_logarithmic ? std::pow(10, at) : at);
  return values;
}

}  // namespace

Axis Axis::around(std::string label, std::span<const double> values, bool is_logarithmic) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (const double value : values) {
    if (!std::isfinite(value) || (is_logarithmic && value <= 0)) continue;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  if (low > high) low = high = 1;
  if (is_logarithmic)
    return {std::move(label), std::pow(10, std::floor(std::log10(low))),
            std::pow(10, std::floor(std::log10(high)) + 1), true};
  const double margin = high > low ? 0.02 * (high - low) : std::max(std::abs(low), 1.0) / 2;
  return {std::move(label), low - margin, high + margin};
}

Axis Axis::of_bars(std::string label, Index count, const std::vector<std::string>& names) {
  Axis axis{std::move(label), -0.6, static_cast<double>(count) - 0.4};
  if (std::ssize(names) == count && count <= most_bars) axis.names = names;
  axis.is_whole = true;
  return axis;
}

Axis Axis::hidden(bool hides) const {
  Axis axis = *this;
  axis.is_hidden = hides;
  return axis;
}

Chart::Chart(Size size, Axis x, Axis y)
    : width_(size.width),
      x_(std::move(x)),
      y_(std::move(y)),
      left_(y_.is_hidden ? bare_margin : left_margin),
      right_(size.width - (y_.is_hidden ? bare_margin : right_margin)),
      bottom_(size.height),
      height_(size.height + room_below(x_)) {}

double Chart::across(double x) const { return left_ + (right_ - left_) * share_along(x_, x); }

double Chart::up(double y) const { return bottom_ - (bottom_ - top_margin) * share_along(y_, y); }

void Chart::line(std::span<const double> x, std::span<const double> y, Index series) {
  const std::size_t count = std::min(x.size(), y.size());
  if (count == 0) return;
  const double pixels = std::fmax(std::abs(across(x[count - 1]) - across(x[0])), 1);
  const auto group = static_cast<std::size_t>(static_cast<double>(count) / pixels) + 1;
  std::string path;
  char verb = 'M';
  for (std::size_t first = 0; first < count; first += group) {
    std::vector<std::size_t> shown;
    for (std::size_t i = first; i < std::min(first + group, count); ++i)
      if (std::isfinite(across(x[i]) + up(y[i]))) shown.push_back(i);
    if (shown.empty()) {
      verb = 'M';
      continue;
    }
    const auto [least, most] = std::minmax_element(shown.begin(), shown.end(),
                                                   [&](auto a, auto b) { return y[a] < y[b]; });
    const auto [early, late] = std::minmax(*least, *most);
    path +=
        fmt::format("{}{:.1f} {:.1f}", std::exchange(verb, 'L'), across(x[early]), up(y[early]));
    path += late == early ? "h0" : fmt::format("L{:.1f} {:.1f}", across(x[late]), up(y[late]));
  }
  marks_ += fmt::format(R"(<path class="line {}{}" d="{}"/>)", series_class(series),
                        group > 2 ? " dense" : "", path);
}

void Chart::dots(std::span<const double> x, std::span<const double> y, Index series) {
  for (std::size_t i = 0; i < std::min(x.size(), y.size()); ++i)
    if (std::isfinite(across(x[i]) + up(y[i])))
      marks_ += fmt::format(R"(<circle class="dot {}" cx="{:.1f}" cy="{:.1f}" r="2.5"/>)",
                            series_class(series), across(x[i]), up(y[i]));
}

void Chart::bars(std::span<const double> x, std::span<const double> y, double width, Index series,
                 std::span<const double> bases) {
  std::string path;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double base = std::clamp(up(bases.empty() ? 0 : bases[i]), top_margin, bottom_);
    if (std::isfinite(base + up(y[i])))
      path += fmt::format("M{:.1f} {:.1f}V{:.1f}H{:.1f}V{:.1f}", across(x[i] - width / 2), base,
                          up(y[i]), across(x[i] + width / 2), base);
  }
  marks_ += fmt::format(R"(<path class="dot {}" d="{}"/>)", series_class(series), path);
}

void Chart::divide(double x) {
  if (x > x_.low && x < x_.high)
    marks_ +=
        fmt::format(R"(<path class="divide" d="M{:.1f} {}V{}"/>)", across(x), top_margin, bottom_);
}

std::string Chart::x_axis() const {
  if (x_.is_hidden) return {};
  std::string text = fmt::format(R"(<path class="edge" d="M{} {}H{}"/>)", left_, bottom_, right_);
  for (std::size_t i = 0; i < x_.names.size(); ++i)
    text += fmt::format(
        R"svg(<text class="name" transform="translate({:.1f} {})rotate(-90)" text-anchor="end">{}</text>)svg",
        across(static_cast<double>(i)) + 3, bottom_ + 3, escape(shortened(x_.names[i])));
  if (!x_.names.empty()) return text;
  for (const double x : ticks(x_, std::max((right_ - left_) / 60, least_ticks)))
    text += fmt::format(
        R"(<path class="edge" d="M{0:.1f} {1}v3"/><text x="{0:.1f}" y="{2}" text-anchor="middle">{3:.7g}</text>)",
        across(x), bottom_, bottom_ + 14, x + 0.0);
  return text + fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)",
                            (left_ + right_) / 2, height_ - 5, escape(x_.label));
}

std::string Chart::y_axis() const {
  const auto grid = [&](double y) {
    return fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", left_, up(y), right_);
  };
  if (y_.is_hidden) return y_.low <= 0 && y_.high >= 0 ? grid(0) : "";
  std::string text;
  for (const double y : ticks(y_, std::max((bottom_ - top_margin) / 26, least_ticks)))
    text += grid(y) + fmt::format(R"(<text x="{}" y="{:.1f}" text-anchor="end">{:.6g}</text>)",
                                  left_ - 4, up(y) + 3, y + 0.0);
  return text +
         fmt::format(
             R"svg(<text transform="translate(10 {})rotate(-90)" text-anchor="middle">{}</text>)svg",
             (top_margin + bottom_) / 2, escape(y_.label));
}

std::string Chart::svg() const {
  return fmt::format(
      R"(<svg role="img" aria-label="{2} by {3}" width="{0}" viewBox="0 0 {0} {1}">{4}{5}</svg>)",
      width_, height_, escape(y_.label), escape(x_.label), y_axis() + x_axis(), marks_);
}

std::string stacked_bars(Size size, const Axis& x, const std::string& label,
                         std::vector<std::vector<double>> layers) {
  const std::vector<double> places = counting(std::ssize(layers[0]));
  layers.emplace(layers.begin(), places.size());
  for (std::size_t i = 1; i < layers.size(); ++i)
    for (std::size_t j = 0; j < places.size(); ++j)
      layers[i][j] = layers[i - 1][j] + std::max(layers[i][j], 0.0);
  layers.back().push_back(0);  // so that the axis has it
  Chart chart(size, x, Axis::around(label, layers.back()));
  for (Index i = 1; i < std::ssize(layers); ++i)
    chart.bars(places, layers[i], bar_width, i - 1, layers[i - 1]);
  return chart.svg();
}

std::vector<double> counting(Index count, double step) {
  std::vector<double> values(count);
  for (Index i = 0; i < count; ++i) values[i] = static_cast<double>(i) * step;
  return values;
}

}  // namespace orthant::report
