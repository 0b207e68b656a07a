#include "report/page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/matrix.hpp"
#include "parallel/threads.hpp"
#include "report/figures.hpp"
#include "report/findings.hpp"
#include "report/markup.hpp"

namespace orthant::report {
namespace {

/// More would make the page slow to open.
constexpr Index most_cards = 256;

constexpr std::string_view page_head = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2430; background: #fff; max-width: 1180px;
  margin: 0 auto; padding: 16px 24px; overflow-wrap: anywhere }
h1 { font-size: 24px; margin: 8px 0 0 } h2 { font-size: 19px; margin: 26px 0 8px }
h3 { font-size: 16px; margin: 0 0 6px } small, figcaption, .about { color: #5b6675; font-weight: 400 }
.headline { font-size: 19px; padding: 10px 14px; background: #f2f5f9; border-radius: 6px }
table { border-collapse: collapse } th, td { text-align: left; vertical-align: top; padding: 3px 14px 3px 0 }
th, td.level { white-space: nowrap } .sound { color: #17703a } .remark { color: #85600a } .doubt { color: #b3261e }
section { border-top: 1px solid #dde2e9; padding: 10px 0; break-inside: avoid }
.row { display: flex; flex-wrap: wrap; gap: 8px 18px; align-items: flex-end }
figure { margin: 0; max-width: 100% }
figcaption { font-size: 12px; text-align: center; width: 0; min-width: 100% }
svg, img { display: block; max-width: 100% } img { image-rendering: pixelated }
text { font-size: 10px; fill: #5b6675 } .name { font-size: 9px }
.line { fill: none; stroke: currentColor; stroke-width: 1.1; stroke-linejoin: round; stroke-linecap: round }
.dot { fill: currentColor } .grid { stroke: #e6eaf0 } .edge { stroke: #8b95a3 }
.divide { stroke: #8b95a3; stroke-dasharray: 3 3 }
.s0 { color: #1f5fae } .s1 { color: #d06a00 } .s2 { color: #17854a } .s3 { color: #9440a8 } .s4 { color: #555 }
</style>
)";

std::string verdict_html(const Content& content) {
  constexpr std::array classes{"sound", "remark", "doubt"};
  constexpr std::array words{"&#10003; fine", "&#8226; note", "&#10007; doubt"};
  std::string html =
      fmt::format("<p class=\"headline\">{}</p>\n<table>\n", escape(headline_of(content)));
  for (const auto& [level, topic, text] : findings_of(content))
    html += fmt::format("<tr><td class=\"level {}\">{}</td>{}{}</td></tr>\n",
                        classes[static_cast<int>(level)], words[static_cast<int>(level)],
                        topic.empty() ? "<td colspan=\"2\">" : "<th>" + topic + "</th><td>",
                        escape(text));
  return html + "</table>\n";
}

std::string source_card(const Content& content, Index i,
                        const std::vector<Distribution>& distributions, double variance_share) {
  std::string html = fmt::format(
      "<section id=\"source-{0}\"><h3>Source {0} <small>{1:.3g}% of the sources' variance", i,
      100 * variance_share);
  if (!content.stability.empty()) html += fmt::format(", stability {:.2f}", content.stability[i]);
  if (!content.ambiguity.empty())
    html += fmt::format(", ambiguity {:.1f}&deg;", content.ambiguity[i]);
  html += "</small>";
  if (const std::vector<std::string> doubts = doubts_about(content, i); !doubts.empty())
    html += fmt::format(" <span class=\"doubt\">doubtful: {}</span>",
                        escape(fmt::to_string(fmt::join(doubts, ", "))));
  html += "</h3>\n<div class=\"row\">";
  if (!distributions.empty()) html += source_figure(content, i, distributions[i]);
  html += mixing_figure(content, i);
  if (!distributions.empty()) html += histogram_figure(content, i, distributions[i]);
  return html + "</div></section>\n";
}

std::string details_html(const Content& content) {
  std::string html = "<h2>The run</h2>\n<table>\n";
  const auto add = [&](const std::string& name, const std::string& value) {
    html += fmt::format("<tr><th>{}</th><td>{}</td></tr>\n", escape(name), escape(value));
  };
  for (const auto& [name, texts] : content.texts) {
    if (name == "doubts") continue;  // they open the page
    for (const std::string& text : texts) add(name, text);
  }
  for (const auto& [name, number] : content.numbers)
    add(name,
        fmt::format(fmt::runtime(number == std::floor(number) ? "{:.0f}" : "{:.6g}"), number));
  return html + "</table>\n";
}

}  // namespace

std::string page(const Content& content, int threads) {
  const Index k = content.model.mixing.columns;
  std::vector<Distribution> distributions(content.sources.values.cols());
  parallel::for_each_index(threads, std::ssize(distributions), [&](int /*thread*/, Index i) {
    distributions[i] = Distribution(content.sources.values.col(i));
  });
  const Vector variances = to_matrix(content.model.mixing).colwise().squaredNorm();
  std::vector<std::string> cards(std::min(k, most_cards));
  parallel::for_each_index(threads, std::ssize(cards), [&](int /*thread*/, Index i) {
    cards[i] = source_card(content, i, distributions, variances(i) / variances.sum());
  });

  std::string html(page_head);
  html += fmt::format(
      "<title>{0}</title></head><body>\n<h1>{0}</h1>\n<p class=\"about\">{1} sources from {2} "
      "channels and {3:.0f} samples of {4}, by Orthant's method {5}.</p>\n",
      escape(content.path), k, indices_of(content.model.channels_used).size(),
      content.number("samples"), escape(content.text("inputs")), escape(content.text("method")));
  html += verdict_html(content) + "<h2>Sources</h2>\n";
  if (content.sources.dataset == "/sources_0") html += "<p>These are the first input's.</p>\n";
  if (k > most_cards) html += fmt::format("<p>These are the first {}.</p>\n", most_cards);
  for (const std::string& card : cards) html += card;
  html += "<h2>Spectrum and convergence</h2>\n<div class=\"row\">" + spectrum_figure(content) +
          convergence_figures(content) + "</div>\n";
  return html + details_html(content) + "</body></html>\n";
}

}  // namespace orthant::report
