#include "report/sections.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/matrix.hpp"
#include "parallel/threads.hpp"
#include "report/colours.hpp"
#include "report/diagnostics.hpp"
#include "report/findings.hpp"
#include "report/maps.hpp"
#include "report/markup.hpp"
#include "report/methods_text.hpp"
#include "report/spectra.hpp"
#include "report/traces.hpp"

namespace orthant::report {
namespace {

// In pixels, as in the style sheet.
constexpr int page_width = 1120;
constexpr int gutter = 18;
constexpr int card_height = 170;
/// Each colour twice: solid, and dashed.
constexpr Index most_lines = 2 * std::ssize(source_colours);
/// A screen holds about so many strips, and should hold an axis.
constexpr Index strips_per_axis = 16;

std::string joined(int threads, Index count, const std::function<std::string(Index)>& make) {
  std::vector<std::string> parts(count);
  parallel::for_each_index(threads, count, [&](int /*thread*/, Index i) { parts[i] = make(i); });
  return fmt::to_string(fmt::join(parts, ""));
}

std::string heading(const std::string& id, const std::string& title, const std::string& about) {
  return fmt::format("<h2 id=\"{}\">{}</h2>\n{}", id, title, paragraph(about));
}

/// Of each of so many figures in a row.
int width_among(Index count) { return static_cast<int>((page_width + gutter) / count) - gutter; }

std::string legend_of(const Content& content, Index count) {
  std::string html = "<p class=\"legend\">";
  for (Index i = 0; i < count; ++i) html += keyed(i, content.name_of(i)) + " ";
  if (count < content.model.mixing.columns)
    html += fmt::format("<small>The first {} of {}</small>", count, content.model.mixing.columns);
  return html + "</p>\n";
}

std::string title_of(const Content& content, const Look& look) {
  return fmt::format(R"(<a class="title" href="#source-{}">{}{}</a>)", look.column,
                     keyed(look.series, look.name),
                     doubts_about(content, look.column).empty()
                         ? ""
                         : R"( <span class="doubt" title="doubtful">&#10007;</span>)");
}

/// Maps in a grid, or traces below each other; for the first input, each with its spectrum.
std::string overview_of(const Content& content, const std::vector<Look>& looks, Index input,
                        int threads) {
  const Panel& panel = content.panels.shown[input];
  const Index count = panel.amounts.values.cols();
  const bool is_crowded = count * std::ssize(content.panels.shown) > most_lines;
  std::string html = panel.name.empty() ? "" : "<h3>" + escape(panel.name) + "</h3>\n";
  html += paragraph(panel.is_map() ? about_maps(panel) : about_traces(panel));
  if (panel.is_map()) {
    const int side = width_among(std::clamp<Index>(count, is_crowded ? 6 : 3, is_crowded ? 8 : 6));
    return html + row(joined(threads, count, [&](Index i) {
             const Size box{side, std::max(side, 3 * card_height / 2)};
             const Size size{width_of_map(panel, box), side / 4};
             return "<figure>" + title_of(content, looks[i]) + map_of(panel, looks[i], box) +
                    (input == 0 ? spectrum_of(content, i, size, false) : "") + "</figure>\n";
           }));
  }
  const int height = is_crowded ? 42 : 90;
  return html + joined(threads, count, [&](Index i) {
           const bool has_x = i + 1 == count || (i + 1) % strips_per_axis == 0;
           return "<div class=\"strip\">" + title_of(content, looks[i]) +
                  trace_of(panel, looks[i], {780, height}, has_x, !is_crowded) +
                  (input == 0 ? spectrum_of(content, i, {220, height}, false) : "") + "</div>\n";
         });
}

std::string about_overview(const Content& content) {
  const auto& [shown, inputs] = content.panels;
  const Index k = content.model.mixing.columns;
  std::string text;
  if (shown.empty()) {
    text = "The file holds the model alone, so these are its columns.";
  } else if (content.has_abundances()) {
    text = content.has_fractions()
               ? "Abundances, as fractions that sum to one, each with its endmember."
               : "Abundances, each with its endmember, which counts as 1.";
  } else {
    text = "The sources, each with its column of the mixing.";
  }
  if (k > most_sources_shown)
    text += fmt::format(" The page shows the first {} of {}.", most_sources_shown, k);
  if (inputs > 1) text += " A source has one scale for all inputs.";
  if (inputs > std::ssize(shown))
    text += fmt::format(" Only the first {} of {} inputs are shown.", shown.size(), inputs);
  if (inputs > 1 && shown[1].amounts.values.cols() < shown[0].amounts.values.cols())
    text += fmt::format(" Those after the first show only their first {} sources.",
                        shown[1].amounts.values.cols());
  return text;
}

/// Of a figure that each input gets.
Size panel_box(const Content& content, int height) {
  return {width_among(std::clamp<Index>(std::ssize(content.panels.shown), 2, 4)), height};
}

Size chart_size(const Content& content, int height) {
  return content.panels.count == 1 ? Size{860, height} : Size{width_among(2), 2 * height / 3};
}

/// As in a table that has a mixture in each column.
bool are_sources_spectra(const Content& content) {
  return !content.panels.shown.empty() && is_along_spectrum(content.panels.shown[0]);
}

std::string source_card(const Content& content, const Look& look, double variance_share) {
  const Index i = look.column;
  const Summary& summary = content.summary;
  std::vector<std::string> facts;
  const double known = content.fit.number("known_columns");
  if (static_cast<double>(i) < known) facts.emplace_back("known beforehand");
  if (content.has_abundances())
    facts.push_back(fmt::format("mean {} {:.3g}", look.quantity, look.mean));
  // The share rests on sources of unit variance.
  if (known == 0 && !content.is_applied())
    facts.push_back(fmt::format("{:.3g}% of the sources' variance", 100 * variance_share));
  if (!summary.stability.empty())
    facts.push_back(fmt::format("stability {:.2f}", summary.stability[i]));
  if (!summary.ambiguity.empty())
    facts.push_back(fmt::format("ambiguity {:.1f}&deg;", summary.ambiguity[i]));
  std::string html = fmt::format(R"(<section id="source-{}"><h3>{} <small>{}</small>)", i,
                                 keyed(i, look.name), fmt::join(facts, ", "));
  if (const std::vector<std::string> doubts = doubts_about(content, i); !doubts.empty())
    html += fmt::format(" <span class=\"doubt\">doubtful: {}</span>",
                        escape(fmt::to_string(fmt::join(doubts, ", "))));
  std::string figures =
      figure(spectrum_of(content, i, {410, card_height}, true),
             escape((content.model.endmembers.rows > 0 ? "Endmember, in " : "Mixing column, in ") +
                    content.units()));
  if (!content.panels.shown.empty()) {
    const Panel& panel = content.panels.shown[0];
    figures.insert(0, panel.is_map() ? figure(map_of(panel, look, {340, 340}), "")
                                     : trace_figure(panel, look, {440, card_height}));
    if (!has_bars(panel)) figures += histogram_figure(look, {250, card_height});
  }
  return html + "</h3>\n" + row(figures) + "</section>\n";
}

}  // namespace

std::string overview_section(const Content& content, const std::vector<Look>& looks, int threads) {
  std::string html = heading("overview", "Overview", about_overview(content));
  for (Index input = 0; input < std::ssize(content.panels.shown); ++input)
    html += overview_of(content, looks, input, threads);
  if (!content.panels.shown.empty()) return html;
  return html + row(joined(threads, std::ssize(looks), [&](Index i) {
           return "<figure>" + title_of(content, looks[i]) +
                  spectrum_of(content, i, {width_among(6), 70}, false) + "</figure>\n";
         }));
}

std::string composite_section(const Content& content, const std::vector<Look>& looks) {
  if (!content.is_non_negative() || looks.size() < 2 || content.panels.shown.empty()) return {};
  const auto leading = std::span(looks).first(std::min(looks.size(), source_colours.size()));
  std::string figures;
  for (const Panel& panel : content.panels.shown) {
    const std::string body = panel.is_map()
                                 ? composite_of(panel, leading, panel_box(content, 560))
                                 : traces_together(panel, leading, chart_size(content, 300));
    if (!body.empty()) figures += figure(body, escape(panel.name));
  }
  if (figures.empty()) return {};
  const Panel& first = content.panels.shown[0];
  std::string about = first.is_map()
                          ? "Each source adds its colour, in full at the top of its map's scale."
                      : has_bars(first) ? "What each sample holds of each source."
                                        : "The sources, overlaid.";
  if (first.is_map() && overlap_everywhere(leading))
    about += " As they overlap everywhere, each counts from its lower quartile.";
  return heading("composite", are_sources_spectra(content) ? "Spectra" : "Composite", about) +
         legend_of(content, std::ssize(leading)) + row(figures);
}

std::string spectra_section(const Content& content) {
  // Weights on electrodes or microphones form no curve.
  if (!content.is_non_negative() && !content.model.reading.channel_coordinate) return {};
  const Index count = std::min(content.model.mixing.columns, most_lines);
  const char* about = content.model.endmembers.rows > 0
                          ? "The endmembers: each as large as in a pure sample, without the offset."
                          : "The columns of the mixing: what one unit of each source adds.";
  if (are_sources_spectra(content))
    return heading("spectra", "Amounts", "How much each channel holds of each spectrum.") +
           legend_of(content, count) + row(amounts_figures(content, count));
  return heading("spectra", "Spectra", about) + legend_of(content, count) +
         row(spectra_figures(content, count));
}

std::string residual_section(const Content& content) {
  if (!content.has_abundances() || content.panels.shown.empty())
    return content.is_non_negative() ? heading("residual", "Residual",
                                               "Give --abundances to fit or apply, for a map of "
                                               "the residual and the lack of fit.")
                                     : "";
  const Look look = look_of_residual(content);
  std::string figures;
  for (const Panel& panel : content.panels.shown)
    figures += figure(panel.is_map() ? map_of(panel, look, panel_box(content, 420))
                                     : trace_of(panel, look, chart_size(content, card_height)),
                      escape(panel.name));
  if (!has_bars(content.panels.shown[0])) figures += histogram_figure(look, {260, card_height});
  return heading("residual", "Residual", "") +
         fmt::format(
             "<p>The lack of fit is <strong>{:.3g}%</strong>: the length of the residual, "
             "over that of the data less the offset.</p>\n",
             100 * content.own.number("lack_of_fit")) +
         paragraph("Each sample's root mean square over the channels, in " + content.units() +
                   ". A pattern can mark a source that is missing, or one that varies.") +
         row(figures);
}

std::string offset_section(const Content& content) {
  // That of signed sources is only the data's mean.
  if (!content.is_non_negative()) return {};
  if (to_vector(content.model.offset).isZero(0))
    return heading("offset", "Offset",
                   "It is zero: the sources are measured from the data's zero.");
  return heading("offset", "Offset",
                 "What a sample would hold without any source. " + offset_sentence(content)) +
         row(offset_figure(content));
}

std::string sources_section(const Content& content, const std::vector<Look>& looks, int threads) {
  const Vector variances = to_matrix(content.model.mixing).colwise().squaredNorm();
  const double total = variances.sum();
  return heading("sources", "Each source",
                 content.panels.count > 1 ? "Of the first input; the histograms and means are of "
                                            "all that the overview shows."
                                          : "") +
         joined(threads, std::ssize(looks),
                [&](Index i) { return source_card(content, looks[i], variances(i) / total); });
}

}  // namespace orthant::report
