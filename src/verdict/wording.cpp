#include "verdict/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

namespace orthant::verdict {
namespace {

constexpr std::size_t most_named = 12;

std::string list_sources(const std::vector<Index>& sources) {
  return fmt::format(
      "source{} {}{}", sources.size() > 1 ? "s" : "",
      fmt::join(std::span(sources).first(std::min(most_named, sources.size())), ", "),
      sources.size() > most_named ? fmt::format(" and {} more", sources.size() - most_named) : "");
}

}  // namespace

std::string name_sources(const std::vector<Index>& sources, Index k) {
  std::vector<Index> others;
  for (Index i = 0; i < k; ++i)
    if (!std::binary_search(sources.begin(), sources.end(), i)) others.push_back(i);
  if (sources.size() <= most_named || others.size() >= sources.size()) return list_sources(sources);
  return others.empty() ? "all sources" : "all but " + list_sources(others);
}

}  // namespace orthant::verdict
