#pragma once

#include <nlohmann/json.hpp>
#include <orthant/result.hpp>
#include <string>

namespace orthant::io {

using Json = nlohmann::ordered_json;

/// The options that were set, under their command-line names.
Json to_json(const Options& options);
/// The summary's figures and notes, without its arrays.
Json to_json(const Summary& summary);
/// Bytes that are not UTF-8, as a path may hold, are replaced.
std::string to_text(const Json& json, int indent = -1);

}  // namespace orthant::io
