#pragma once

#include <string>
#include <vector>

#include "report/content.hpp"

namespace orthant::report {

/// What was done, as the file records it, in plain text for a paper.
struct MethodsText {
  std::string paragraph;
  /// The paragraph cites them as [1], [2], ...
  std::vector<std::string> references;
};

MethodsText methods_text(const Content& content);

/// Where the offset came from; empty if it is zero or that is not on record.
std::string offset_sentence(const Content& content);

}  // namespace orthant::report
