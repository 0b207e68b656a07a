#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace orthant {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8, as a path may hold, are replaced.
inline std::string to_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace orthant
