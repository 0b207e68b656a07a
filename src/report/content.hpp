#pragma once

#include <Eigen/Core>
#include <map>
#include <orthant/result.hpp>
#include <string>
#include <vector>

namespace orthant::report {

/// samples x sources, with NaN for samples that have none.
using Values = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic>;

/// A bounded view of the sources, however many samples they have.
struct Glimpse {
  std::string dataset;  ///< Empty if the result holds no sources.
  /// Of the sample axes, without those of length 1.
  std::vector<Index> shape;
  /// All samples, or evenly spread stretches of them.
  Values values;
  /// With two or more axes: a grid over the last two, row by row, at the middle of the others.
  Values map;
  Index map_width = 0;
};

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
  bool is_non_negative() const { return text("method") == "nonneg" && number("signed") == 0; }
};

}  // namespace orthant::report
