#include "report/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/matrix.hpp"
#include "parallel/threads.hpp"
#include "report/diagnostics.hpp"
#include "report/findings.hpp"
#include "report/markup.hpp"
#include "report/methods_text.hpp"
#include "report/sections.hpp"

namespace orthant::report {
namespace {

/// Of one attribute; a fit may join thousands of inputs.
constexpr std::size_t most_listed = 100;

constexpr std::string_view page_head = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
)";

std::string about_page(const Content& content) {
  const std::vector<std::string>& inputs = content.model.reading.inputs;
  std::string text = fmt::format(
      "{} from {}", counted(static_cast<double>(content.model.mixing.columns), "source"),
      counted(static_cast<double>(indices_of(content.model.channels_used).size()), "channel"));
  if (!content.is_applied()) text += " and " + counted(content.fit.number("samples"), "sample");
  if (!inputs.empty()) text += " of " + inputs[0];
  if (inputs.size() > 1)
    text += " and " + counted(static_cast<double>(inputs.size() - 1), "more input");
  if (content.is_applied())
    return text + ", by applying the model of " + content.own.text("result") + ".";
  return text + ", by Orthant's method " + content.fit.text("method") +
         (content.fit.number("signed") != 0
              ? ", which found them signed and gave the ordinary ICA solution."
              : ".");
}

std::string verdict_html(const Content& content) {
  std::string doubts;
  for (const std::string& doubt : content.summary.doubts)
    doubts += "<li>" + escape(doubt) + "</li>\n";
  return fmt::format("<div class=\"verdict{}\"><p class=\"headline\">{}</p>\n{}</div>\n",
                     doubts.empty() ? "" : " doubted", escape(headline_of(content)),
                     doubts.empty() ? "" : "<ul>" + doubts + "</ul>");
}

std::string checks_section(const Content& content) {
  if (!content.has_fit()) return {};
  std::string html = "<h2 id=\"checks\">Checks of the fit</h2>\n<table>\n";
  for (const auto& [is_sound, topic, text] : findings_of(content))
    html += fmt::format("<tr><td class=\"level {}</td><th>{}</th><td>{}</td></tr>\n",
                        is_sound ? "sound\">&#10003; fine" : "remark\">&#8226; note", topic,
                        escape(text));
  return html + "</table><br>\n" + row(eigenvalue_figure(content) + convergence_figures(content));
}

std::string attributes_html(const std::string& title, const Facts& facts) {
  std::string html = "<details><summary>" + title + "</summary><table>\n";
  const auto add = [&](const std::string& name, const std::string& value) {
    html += fmt::format("<tr><th>{}</th><td>{}</td></tr>\n", escape(name), escape(value));
  };
  for (const auto& [name, texts] : facts.texts) {
    if (name == "doubts" || name == "notes") continue;  // they have places of their own
    for (const std::string& text : std::span(texts).first(std::min(texts.size(), most_listed)))
      add(name, text);
    if (texts.size() > most_listed)
      add(name, fmt::format("and {} more", texts.size() - most_listed));
  }
  for (const auto& [name, number] : facts.numbers)
    add(name,
        fmt::format(fmt::runtime(number == std::floor(number) ? "{:.0f}" : "{:.6g}"), number));
  return html + "</table></details>\n";
}

std::string methods_section(const Content& content) {
  const MethodsText text = methods_text(content);
  std::string html = "<h2 id=\"methods\">For a methods section</h2>\n<div class=\"methods\"><p>" +
                     escape(text.paragraph) + "</p>\n";
  for (std::size_t i = 0; i < text.references.size(); ++i)
    html += fmt::format("<p>[{}] {}</p>\n", i + 1, escape(text.references[i]));
  return html + "</div>\n";
}

}  // namespace

std::string page(const Content& content, int threads) {
  std::vector<Look> looks(std::min(content.model.mixing.columns, most_sources_shown));
  parallel::for_each_index(threads, std::ssize(looks),
                           [&](int /*thread*/, Index i) { looks[i] = look_of_source(content, i); });
  std::string html(page_head);
  html += fmt::format("<style>{0}</style>\n<title>{1}</title></head><body>\n<h1>{1}</h1>\n",
                      style_sheet(), escape(content.path));
  html += paragraph(about_page(content));
  html += verdict_html(content);
  html += overview_section(content, looks, threads);
  html += composite_section(content, looks);
  html += spectra_section(content);
  html += residual_section(content);
  html += offset_section(content);
  html += sources_section(content, looks, threads);
  html += checks_section(content);
  if (content.has_fit()) html += attributes_html("All that the fit recorded", content.fit);
  if (content.is_applied()) html += attributes_html("All that apply recorded", content.own);
  return html + methods_section(content) + "</body></html>\n";
}

}  // namespace orthant::report
