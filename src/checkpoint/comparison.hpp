#pragma once

#include <orthant/option_table.hpp>

#include "checkpoint/checkpoint.hpp"
#include "prepare/survey.hpp"

namespace orthant::checkpoint {

/// Tells a checkpoint's own fit from another. Each call records what it is given, or throws
/// `InputError` if the checkpoint has something else.
class Comparison {
 public:
  /// @param name For messages.
  Comparison(const std::string& name, Checkpoint& checkpoint)
      : name_(name), checkpoint_(checkpoint) {}

  /// This comes first.
  void confirm(const Job& job);
  void confirm(const std::string& name, const std::string& value);
  void confirm(const std::string& read, const prepare::Survey& survey);

 private:
  [[noreturn]] void refuse(const std::string& what, const std::string& then,
                           const std::string& now) const;

  const std::string& name_;
  Checkpoint& checkpoint_;
};

}  // namespace orthant::checkpoint
