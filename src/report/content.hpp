#pragma once

#include <map>
#include <orthant/result.hpp>
#include <string>
#include <vector>

#include "report/panels.hpp"

namespace orthant::report {

/// A file's root attributes, or a fit's options. One that is absent reads as zero, or as empty.
struct Facts {
  std::map<std::string, double> numbers;
  std::map<std::string, std::vector<std::string>> texts;

  Facts() = default;
  explicit Facts(const Json& json);

  bool has(const std::string& name) const { return numbers.contains(name) || texts.contains(name); }
  double number(const std::string& name) const {
    return numbers.contains(name) ? numbers.at(name) : 0;
  }
  std::string text(const std::string& name) const {
    return texts.contains(name) && !texts.at(name).empty() ? texts.at(name).front() : "";
  }
};

/// All that a report shows.
struct Content {
  std::string path;
  /// Its `reading` is that of the data shown.
  Model model;
  Facts own;
  /// Of the fit: the file's own, unless `apply` wrote it. Empty if that fit's result is lost.
  Facts fit;
  Facts options;
  Summary summary;
  /// Whether the model had to be taken on trust from the file that `apply` named.
  bool is_model_borrowed = false;
  /// The data's, if the input states it.
  std::string unit;
  Panels panels;

  bool is_applied() const { return own.has("result"); }
  bool has_fit() const { return fit.has("method"); }
  bool has_abundances() const { return own.has("abundances"); }
  bool has_fractions() const { return own.text("abundances") == "fractions"; }
  bool has_search() const { return has_fit() && fit.text("refinement") != "known"; }
  bool is_non_negative() const {
    return model.endmembers.rows > 0 || (fit.has("signed") && fit.number("signed") == 0);
  }
  /// Such a model's sources may depend on each other.
  bool is_through_origin() const {
    return fit.text("refinement") == "cone" || fit.text("refinement") == "mixture";
  }
  /// The endmembers, or else the mixing.
  const Table& columns() const {
    return model.endmembers.rows > 0 ? model.endmembers : model.mixing;
  }
  /// "Source 2", or "2: chlorite"; `rebuild` takes the number.
  std::string name_of(Index source) const;
  /// "the data's units", unless they are known.
  std::string units() const { return unit.empty() ? "the data's units" : unit; }
};

/// Reads a bounded part of what `fit` or `apply` wrote. Throws `InputError`.
Content read_content(const std::string& path);

}  // namespace orthant::report
