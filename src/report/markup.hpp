#pragma once

#include <string>
#include <string_view>

namespace orthant::report {

/// As text, within an element or a quoted attribute.
inline std::string escape(std::string_view text) {
  std::string escaped;
  for (const char c : text)
    escaped += std::string_view("&<>\"'").find(c) == std::string_view::npos
                   ? std::string(1, c)
                   : "&#" + std::to_string(int{c}) + ";";
  return escaped;
}

}  // namespace orthant::report
