#include "report/maps.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "report/markup.hpp"
#include "report/picture.hpp"

namespace orthant::report {
namespace {

/// A narrower map is stretched to this, or it would show nothing.
constexpr double most_aspect = 4;
/// Of a map's width.
constexpr double longest_bar = 0.4;
/// Room for both ends of the scale, in pixels.
constexpr int least_map_width = 90;

struct Extent {
  double width = 0;
  double height = 0;
  /// Empty for pixels.
  std::string unit;
};

/// Of an axis whose entries are evenly spaced.
std::optional<double> length_along(const std::optional<Coordinate>& coordinate, Index count) {
  if (!coordinate || (!coordinate->values.empty() && !is_even(coordinate->values)))
    return std::nullopt;
  const double length = std::abs(coordinate->at(count - 1) - coordinate->at(0)) *
                        static_cast<double>(count) / static_cast<double>(count - 1);
  return std::isnormal(length) ? std::optional(length) : std::nullopt;
}

Extent extent_of(const Panel& panel) {
  const auto sides = std::span(panel.shape).last(2);
  const auto axes = std::span(panel.coordinates).last(2);
  const std::optional<double> height = length_along(axes[0], sides[0]);
  const std::optional<double> width = length_along(axes[1], sides[1]);
  if (height && width && axes[0]->unit == axes[1]->unit) return {*width, *height, axes[0]->unit};
  return {static_cast<double>(sides[1]), static_cast<double>(sides[0]), ""};
}

double drawn_aspect(const Extent& extent) {
  return std::clamp(extent.width / extent.height, 1 / most_aspect, most_aspect);
}

std::string scale_bar(const Extent& extent) {
  if (extent.unit.empty()) return {};
  const double most = longest_bar * extent.width;
  const double decade = std::pow(10, std::floor(std::log10(most)));
  const double length = decade * (most >= 5 * decade ? 5 : most >= 2 * decade ? 2 : 1);
  return fmt::format(R"(<div class="length" style="width:{:.2f}%">{:g} {}</div>)",
                     100 * length / extent.width, length, escape(extent.unit));
}

/// @param scale HTML that goes right below the picture.
std::string framed(const Panel& panel, const std::string& name, const std::string& url,
                   const std::string& scale, Size box) {
  const Extent extent = extent_of(panel);
  const int width = width_of_map(panel, box);
  return fmt::format(
      R"(<div style="width:{1}px;max-width:100%"><img alt="{0}" class="{6}" style="width:100%;aspect-ratio:{2:.4f}" src="{3}">{4}{5}</div>)",
      escape(name), width, drawn_aspect(extent), url, scale, scale_bar(extent),
      // Enlarged points stay square, and shrunk ones are averaged.
      panel.amounts.map_width < width ? "coarse" : "");
}

Eigen::ArrayXf shares_of(const Panel& panel, const Look& look, double low) {
  return ((look.in(panel).map.col(look.column).cast<double>().array() - low) / (look.high - low))
      .cast<float>();
}

}  // namespace

int width_of_map(const Panel& panel, Size box) {
  return std::clamp(static_cast<int>(box.height * drawn_aspect(extent_of(panel))), least_map_width,
                    box.width);
}

std::string map_of(const Panel& panel, const Look& look, Size box) {
  const double span = look.high - look.low;
  return framed(
      panel, look.name,
      ramp_picture(shares_of(panel, look, look.low), look.in(panel).map_width, look.is_signed),
      fmt::format(
          R"(<div class="ramp{}"></div><div class="ends"><span>{}</span> <span>{}</span></div>)",
          look.is_signed ? " signed" : "", rounded(look.low, span), rounded(look.high, span)),
      box);
}

bool overlap_everywhere(std::span<const Look> looks) {
  double sum = 0;
  for (const Look& look : looks) sum += (look.quartile - look.low) / (look.high - look.low);
  return sum > 1;
}

std::string composite_of(const Panel& panel, std::span<const Look> looks, Size box) {
  Eigen::ArrayXXf shares(panel.amounts.map.rows(), std::ssize(looks));
  const bool is_stretched = overlap_everywhere(looks);
  for (Index i = 0; i < shares.cols(); ++i) {
    const Look& look = looks[i];
    shares.col(i) = shares_of(panel, look,
                              is_stretched && look.quartile < look.high ? look.quartile : look.low);
  }
  return framed(panel, "Composite", composite_picture(shares, panel.amounts.map_width), "", box);
}

std::string about_maps(const Panel& panel) {
  const Index axes = std::ssize(panel.shape);
  std::string text = fmt::format("{} samples.", fmt::join(panel.shape, " × "));
  for (Index axis = 0; axis < axes; ++axis) {
    const std::optional<Coordinate>& coordinate = panel.coordinates[axis];
    const Index count = panel.shape[axis];
    if (axis < axes - 2) {
      text += fmt::format(" The maps show slice {} of 0 to {}", count / 2, count - 1);
      text +=
          coordinate ? ", at " + position_text(coordinate->at(count / 2), *coordinate) + "." : ".";
    } else if (coordinate) {
      text += fmt::format(" {}: {}.", axis == axes - 1 ? "Across" : "Down",
                          coordinate_text(*coordinate, count));
    }
  }
  const Glimpse& glimpse = panel.amounts;
  if (glimpse.map.rows() < panel.shape[axes - 2] * panel.shape[axes - 1])
    text += fmt::format(" They are thinned to {} × {} points.",
                        glimpse.map.rows() / glimpse.map_width, glimpse.map_width);
  if (const Extent extent = extent_of(panel); drawn_aspect(extent) != extent.width / extent.height)
    text += " The shorter side is stretched.";
  if (glimpse.map.hasNaN()) text += " Grey points were masked or invalid.";
  return text;
}

}  // namespace orthant::report
