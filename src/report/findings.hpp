#pragma once

#include <string>
#include <vector>

#include "report/content.hpp"

/// What a result says of itself, in plain text: the doubts that its fit recorded, and facts that
/// help to read it. Nothing is judged here.
namespace orthant::report {

struct Finding {
  bool is_sound = false;
  std::string topic;
  std::string text;
};

std::string headline_of(const Content& content);
/// All but the doubts.
std::vector<Finding> findings_of(const Content& content);
/// The kinds of doubt that concern a source.
std::vector<std::string> doubts_about(const Content& content, Index source);

}  // namespace orthant::report
