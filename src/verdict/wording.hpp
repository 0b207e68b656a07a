#pragma once

#include <orthant/table.hpp>
#include <string>
#include <vector>

namespace orthant::verdict {

/// "source 2" or "sources 0, 3"; where many of the k are meant, the exceptions or the first few.
/// @param sources Ascending.
std::string name_sources(const std::vector<Index>& sources, Index k);

}  // namespace orthant::verdict
