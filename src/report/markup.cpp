#include "report/markup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/colours.hpp"

namespace orthant::report {
namespace {

constexpr std::string_view fixed_styles = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2430; background: #fff; max-width: 1120px;
  margin: 0 auto; padding: 16px 24px; overflow-wrap: anywhere; print-color-adjust: exact }
h1 { font-size: 22px; margin: 8px 0 0 } h2 { font-size: 19px; margin: 28px 0 6px; break-after: avoid }
h3 { font-size: 15px; margin: 10px 0 6px } p { margin: 4px 0 10px } a { color: inherit; text-decoration: none }
small, figcaption, .about { color: #5b6675; font-weight: 400 }
.verdict { padding: 8px 14px; background: #f2f5f9; border-left: 5px solid #8b95a3 }
.verdict.doubted { background: #fdf0ee; border-color: #b3261e }
.headline { font-size: 18px; margin: 0 } .verdict ul { margin: 4px 0 0; padding-left: 20px }
table { border-collapse: collapse } th, td { text-align: left; vertical-align: top; padding: 2px 14px 2px 0 }
th, td.level { white-space: nowrap } .sound { color: #17703a } .remark { color: #85600a } .doubt { color: #b3261e }
summary { cursor: pointer; margin: 12px 0 4px; font-weight: 600 } details table { font-size: 13px }
section { border-top: 1px solid #dde2e9; padding: 0 0 10px; break-inside: avoid }
.row { display: flex; flex-wrap: wrap; gap: 12px 18px; align-items: flex-start }
figure { margin: 0; max-width: 100%; break-inside: avoid }
figcaption, .title { font-size: 12px; width: 0; min-width: 100% } figcaption { text-align: center }
.title { display: block; font-size: 13px; font-weight: 600; margin-bottom: 3px }
figure:has(> .title) { align-self: flex-end }
.strip { display: flex; gap: 8px; align-items: flex-start } .strip .title { width: 120px; min-width: 120px }
.strip svg { min-width: 0 } .legend { display: flex; flex-wrap: wrap; gap: 0 18px; font-size: 13px; margin: 0 0 8px }
svg, img { display: block; max-width: 100% } img { outline: 1px solid #dde2e9 } .coarse { image-rendering: pixelated }
.ramp { height: 7px; margin-top: 3px } .ends { display: flex; justify-content: space-between }
.ends, .length { font-size: 11px; color: #5b6675; white-space: nowrap }
.length { border-top: 3px solid #1d2430; margin-top: 4px }
.key { display: inline-block; width: 18px; margin-right: 5px; border-top: 6px solid; vertical-align: middle }
text { font-size: 11px; fill: #5b6675 } .name { font-size: 9px }
.line { fill: none; stroke: currentColor; stroke-width: 1.3; stroke-linejoin: round; stroke-linecap: round }
.line.dense { stroke-width: 1 } .line.dashed:not(.dense) { stroke-dasharray: 5 3 } .key.dashed { border-top-style: dotted }
.dot { fill: currentColor } .dot.dashed { opacity: 0.6 } .grid { stroke: #e6eaf0 } .edge { stroke: #8b95a3 }
.divide { stroke: #8b95a3; stroke-dasharray: 3 3 } .plain { color: #1d2430 } .faint { color: #aab2bd }
.methods { user-select: all; max-width: 860px; font-family: Georgia, serif }
)";

}  // namespace

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char c : text)
    escaped += std::string_view("&<>\"'").find(c) == std::string_view::npos
                   ? std::string(1, c)
                   : "&#" + std::to_string(int{c}) + ";";
  return escaped;
}

std::string figure(const std::string& body, const std::string& caption) {
  return fmt::format("<figure>{}<figcaption>{}</figcaption></figure>\n", body, caption);
}

std::string row(const std::string& figures) { return "<div class=\"row\">" + figures + "</div>\n"; }

std::string paragraph(const std::string& text) {
  return text.empty() ? "" : "<p class=\"about\">" + escape(text) + "</p>\n";
}

std::string series_class(Index series) {
  if (series < 0) return series == plain_series ? "plain" : "faint";
  const Index colours = std::ssize(source_colours);
  return fmt::format("s{}{}", series % colours, series / colours % 2 == 1 ? " dashed" : "");
}

std::string keyed(Index series, const std::string& name) {
  return fmt::format(R"(<span><span class="key {}"></span>{}</span>)", series_class(series),
                     escape(name));
}

std::string style_sheet() {
  std::string css(fixed_styles);
  for (std::size_t i = 0; i < source_colours.size(); ++i)
    css += fmt::format(".s{} {{ color: #{:06x} }}\n", i, source_colours[i]);
  for (const bool is_signed : {false, true}) {
    css +=
        fmt::format(".ramp{} {{ background: linear-gradient(to right", is_signed ? ".signed" : "");
    for (const Colour colour : ramp(is_signed)) css += fmt::format(", #{:06x}", colour);
    css += ") }\n";
  }
  return css;
}

std::string counted(double count, const std::string& noun) {
  std::string digits = fmt::format("{:.0f}", count);
  for (Index place = std::ssize(digits) - 3; place > 0; place -= 3)
    digits.insert(digits.begin() + place, ',');
  return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

std::string with_unit(const std::string& name, const std::string& unit) {
  return name.empty() || unit.empty() ? name + unit : fmt::format("{} ({})", name, unit);
}

std::string rounded(double value, double span) {
  const double size = std::abs(value);
  const double more = size > span && span > 0 ? std::min(std::log10(size / span), 9.0) : 0;
  if (size >= 1000 && size < 1e6 && span >= 100) return fmt::format("{:.0f}", value);
  return fmt::format("{:.{}g}", value + 0.0, 3 + std::lround(more));
}

}  // namespace orthant::report
