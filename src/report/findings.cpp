#include "report/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "verdict/wording.hpp"

namespace orthant::report {
namespace {

constexpr bool sound = true;
constexpr bool remark = false;

Finding convergence_finding(const Content& content) {
  const bool has_converged = content.fit.number("converged") != 0;
  return {has_converged, "Convergence",
          fmt::format("The search {} {:.0f} iterations ({:.1f} passes over the data).",
                      has_converged ? "converged in" : "ended after",
                      content.fit.number("iterations"), content.fit.number("passes"))};
}

Finding count_finding(const Content& content) {
  const std::vector<double>& values = content.summary.eigenvalues;
  const Index k = content.model.mixing.columns;
  if (k >= std::ssize(values))
    return {sound, "Number of sources", "The sources span all that the data does."};
  const double total = std::max(content.fit.number("total_variance"),
                                std::accumulate(values.begin(), values.end(), 0.0));
  const double share = std::accumulate(values.begin(), values.begin() + k, 0.0) / total;
  // Sources that sum to one span a dimension less.
  const Index last =
      content.is_through_origin() && k > 1 && values[k - 1] < 2 * values[k] ? k - 2 : k - 1;
  const double drop = values[last] / values[last + 1];
  const bool is_clear = drop >= 2;
  return {is_clear && content.summary.doubts.empty(), "Number of sources",
          fmt::format("They hold {:.4g}% of the variance, and after {} dimension{} the eigenvalues "
                      "fall {:.3g}-fold{}.",
                      100 * share, last + 1, last > 0 ? "s" : "", drop,
                      is_clear ? "" : ": no clear gap, so try other values of -k")};
}

Finding residual_finding(const Content& content) {
  return {remark, "Residual",
          fmt::format("{:.3g}% of the variance lies outside the columns' span; as many sources "
                      "leave at least {:.3g}%.",
                      100 * content.fit.number("residual_share"),
                      100 * content.fit.number("least_residual_share"))};
}

Finding noise_finding(const Content& content) {
  const bool is_estimated = content.fit.number("noise_is_estimated") != 0;
  return {is_estimated, "Noise",
          fmt::format("Its mean variance is {:.3g}{}.", content.fit.number("noise_variance"),
                      is_estimated ? ", as estimated from the data"
                                   : ": given or assumed, and not an estimate")};
}

Finding dependence_finding(const Content& content) {
  return {remark, "Dependence",
          fmt::format("The sources correlate by up to {:.2f}, which the {} refinement allows.",
                      content.fit.number("largest_correlation"), content.fit.text("refinement"))};
}

Finding ambiguity_finding(const Content& content) {
  const std::vector<double>& angles = content.summary.ambiguity;
  if (std::ranges::max(angles) == 0)
    return {remark, "Ambiguity",
            "No other admissible solution was found, though there may be one."};
  return {remark, "Ambiguity",
          fmt::format("Other admissible solutions lie {:.1f} degrees away on average.",
                      std::accumulate(angles.begin(), angles.end(), 0.0) /
                          static_cast<double>(angles.size()))};
}

}  // namespace

std::string headline_of(const Content& content) {
  if (!content.has_fit())
    return "Any doubts about this model are unknown: the result that it came from is gone, or has "
           "changed.";
  const Index k = content.model.mixing.columns;
  const std::string subject = content.is_applied() ? "the fit's result" : "the result";
  std::string text =
      content.fit.number("converged") != 0 ? "The fit converged. " : "The fit did NOT converge. ";
  if (!content.has_search()) text = "All spectra were known. ";
  if (!content.fit.has("doubts")) {
    text += "The result is unchecked.";
  } else {
    text += content.summary.doubts.empty() ? "Nothing speaks against " + subject + "."
                                           : "The result is in doubt.";
  }
  std::vector<Index> doubtful;
  for (Index i = 0; i < k; ++i)
    if (!doubts_about(content, i).empty()) doubtful.push_back(i);
  if (!doubtful.empty()) text += " Doubtful: " + verdict::name_sources(doubtful, k) + ".";
  if (content.is_applied()) text += " Whether its model suits these data is not checked.";
  if (content.is_model_borrowed)
    text += " Nor is it certain that the result is still the one that was applied.";
  return text;
}

std::vector<Finding> findings_of(const Content& content) {
  std::vector<Finding> findings;
  if (content.has_search()) findings = {convergence_finding(content), count_finding(content)};
  if (content.fit.number("residual_share") > 0) findings.push_back(residual_finding(content));
  if (content.fit.has("noise_variance")) findings.push_back(noise_finding(content));
  if (content.is_through_origin() && content.fit.number("largest_correlation") > 0)
    findings.push_back(dependence_finding(content));
  if (!content.summary.ambiguity.empty()) findings.push_back(ambiguity_finding(content));
  for (const std::string& note : content.summary.notes)
    findings.push_back({remark, "The fit", note});
  if (!content.has_search()) return findings;
  if (content.summary.stability.empty()) {
    findings.push_back(
        {remark, "Stability", "Not measured. Fit with --restarts 10 to see which sources repeat."});
  } else if (std::ranges::min(content.summary.stability) >= least_stability) {
    findings.push_back(
        {sound, "Stability", "Every source repeats in restarts on parts of the data."});
  }
  return findings;
}

std::vector<std::string> doubts_about(const Content& content, Index source) {
  std::vector<std::string> kinds;
  for (const auto& [kind, sources] : content.summary.doubted_sources) {
    if (std::ranges::find(sources, source) == sources.end()) continue;
    std::ranges::replace(kinds.emplace_back(kind), '_', ' ');
  }
  return kinds;
}

}  // namespace orthant::report
