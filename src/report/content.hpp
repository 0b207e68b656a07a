#pragma once

#include <map>
#include <orthant/result.hpp>
#include <string>
#include <vector>

#include "io/glimpse.hpp"

namespace orthant::report {

using io::Glimpse;
using io::Values;

/// All that a report shows.
struct Content {
  std::string path;
  Model model;
  /// The result's root attributes.
  std::map<std::string, double> numbers;
  std::map<std::string, std::vector<std::string>> texts;
  std::vector<double> eigenvalues;
  std::map<std::string, std::vector<double>> history;
  std::vector<double> stability;
  std::vector<double> ambiguity;
  std::vector<std::string> doubts;
  std::map<std::string, std::vector<Index>> doubted_sources;
  /// Each may be empty.
  std::vector<std::string> channel_names;
  std::vector<double> channel_positions;
  std::string channel_axis = "channel";
  Glimpse sources;

  double number(const std::string& name) const {
    return numbers.contains(name) ? numbers.at(name) : 0;
  }
  std::string text(const std::string& name) const {
    return texts.contains(name) && !texts.at(name).empty() ? texts.at(name).front() : "";
  }
  bool is_non_negative() const { return numbers.contains("signed") && number("signed") == 0; }
  /// Such a model's sources may depend on each other.
  bool is_through_origin() const {
    return text("refinement") == "cone" || text("refinement") == "mixture";
  }
};

/// Reads a bounded part of a result. Throws `InputError`.
Content read_content(const std::string& path);

}  // namespace orthant::report
