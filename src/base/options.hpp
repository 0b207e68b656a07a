#pragma once

#include <functional>
#include <orthant/option_table.hpp>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "base/statistics.hpp"

namespace orthant {

/// One option, with all that the library does about it. The table is in option_table.cpp.
struct OptionRow : Option {
  enum class Recording { never, when_set, always };

  /// Null if it has none.
  std::function<Json(const Job&)> value;
  /// Throws `InputError` for a value that is wrong whatever the other options are.
  std::function<void(const Job&)> check;
  /// In results and checkpoints, under `key`.
  Recording recording = Recording::never;
  std::string key;
  /// For a matrix.
  std::optional<Table> Options::*matrix = nullptr;
  std::string usual_dataset;
  /// Whether one number may stand for all channels.
  bool may_be_scalar = false;

  /// To other than its default.
  bool is_set(const Job& job) const { return value(job) != value(Job()); }
};

const std::vector<OptionRow>& option_rows();
/// Throws `InputError` if there is none of that name.
const OptionRow& option_row(const std::string& name);

/// Runs each row's check.
void check_values(const Job& job);
/// The options that a result depends on, by their keys.
Json recorded_options(const Job& job);

/// With the digits that all machines agree on.
std::string checksum_text(const Checksum& checksum);

}  // namespace orthant
