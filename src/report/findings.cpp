#include "report/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "verdict/wording.hpp"

namespace orthant::report {
namespace {

using enum Finding::Level;

Finding convergence_finding(const Content& content) {
  const bool has_converged = content.number("converged") != 0;
  return {has_converged ? sound : remark, "Convergence",
          fmt::format("The search {} {:.0f} iterations ({:.1f} passes over the data).",
                      has_converged ? "converged in" : "ended after", content.number("iterations"),
                      content.number("passes"))};
}

Finding count_finding(const Content& content) {
  const std::vector<double>& values = content.eigenvalues;
  const Index k = content.model.mixing.columns;
  if (k >= std::ssize(values))
    return {sound, "Number of sources", "The sources span all that the data does."};
  const double total = std::max(content.number("total_variance"),
                                std::accumulate(values.begin(), values.end(), 0.0));
  const double share = std::accumulate(values.begin(), values.begin() + k, 0.0) / total;
  // Sources that sum to one span a dimension less.
  const Index last =
      content.is_through_origin() && k > 1 && values[k - 1] < 2 * values[k] ? k - 2 : k - 1;
  const double drop = values[last] / values[last + 1];
  const bool is_clear = drop >= 2;
  return {is_clear && content.doubts.empty() ? sound : remark, "Number of sources",
          fmt::format("They hold {:.4g}% of the variance, and after {} dimension{} the spectrum "
                      "falls {:.3g}-fold{}.",
                      100 * share, last + 1, last > 0 ? "s" : "", drop,
                      is_clear ? "" : ": no clear gap, so try other values of -k")};
}

Finding residual_finding(const Content& content) {
  return {remark, "Residual",
          fmt::format("It is {:.3g}% of the variance; as many sources leave at least {:.3g}%.",
                      100 * content.number("residual_share"),
                      100 * content.number("least_residual_share"))};
}

Finding noise_finding(const Content& content) {
  const bool is_estimated = content.number("noise_is_estimated") != 0;
  return {is_estimated ? sound : remark, "Noise",
          fmt::format("Its mean variance is {:.3g}{}.", content.number("noise_variance"),
                      is_estimated ? ", as estimated from the data"
                                   : ": given or assumed, and not an estimate")};
}

Finding dependence_finding(const Content& content) {
  return {remark, "Dependence",
          fmt::format("The sources correlate by up to {:.2f}, which the {} refinement allows.",
                      content.number("largest_correlation"), content.text("refinement"))};
}

Finding ambiguity_finding(const Content& content) {
  const std::vector<double>& angles = content.ambiguity;
  return {remark, "Ambiguity",
          fmt::format("Other admissible solutions lie {:.1f} degrees away on average.",
                      std::accumulate(angles.begin(), angles.end(), 0.0) /
                          static_cast<double>(angles.size()))};
}

}  // namespace

std::string headline_of(const Content& content) {
  const Index k = content.model.mixing.columns;
  std::string text =
      content.number("converged") != 0 ? "The fit converged. " : "The fit did NOT converge. ";
  if (!content.texts.contains("doubts")) return text + "The result is unchecked.";
  if (content.doubts.empty()) return text + "Nothing speaks against the result.";
  text += "The result is in doubt.";
  std::vector<Index> doubtful;
  for (Index i = 0; i < k; ++i)
    if (!doubts_about(content, i).empty()) doubtful.push_back(i);
  return doubtful.empty() ? text : text + " Doubtful: " + verdict::name_sources(doubtful, k) + ".";
}

std::vector<Finding> findings_of(const Content& content) {
  std::vector<Finding> findings;
  findings.reserve(content.doubts.size());
  for (const std::string& text : content.doubts) findings.push_back({doubt, "", text});
  findings.push_back(convergence_finding(content));
  findings.push_back(count_finding(content));
  if (content.number("residual_share") > 0) findings.push_back(residual_finding(content));
  if (content.numbers.contains("noise_variance")) findings.push_back(noise_finding(content));
  if (content.number("signed") != 0)
    findings.push_back(
        {remark, "Signs", "The sources are signed, so this is the ordinary ICA solution."});
  if (content.is_through_origin() && content.number("largest_correlation") > 0)
    findings.push_back(dependence_finding(content));
  if (!content.ambiguity.empty()) findings.push_back(ambiguity_finding(content));
  if (content.stability.empty()) {
    findings.push_back(
        {remark, "Stability", "Not measured. Fit with --restarts 10 to see which sources repeat."});
  } else if (std::ranges::min(content.stability) >= least_stability) {
    findings.push_back(
        {sound, "Stability", "Every source repeats in restarts on parts of the data."});
  }
  return findings;
}

std::vector<std::string> doubts_about(const Content& content, Index source) {
  std::vector<std::string> kinds;
  for (const auto& [kind, sources] : content.doubted_sources) {
    if (std::ranges::find(sources, source) == sources.end()) continue;
    std::ranges::replace(kinds.emplace_back(kind), '_', ' ');
  }
  return kinds;
}

}  // namespace orthant::report
