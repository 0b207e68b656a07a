#pragma once

#include <cstdlib>
#include <orthant/table.hpp>
#include <string>

namespace orthant {

/// Empty if it is not set.
inline std::string environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// The number that it begins with, or 0.
inline Index number_in_environment(const char* name) {
  return std::strtol(environment(name).c_str(), nullptr, 10);
}

}  // namespace orthant
