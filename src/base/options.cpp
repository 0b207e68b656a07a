#include "base/options.hpp"

#include <fmt/format.h>

namespace orthant {
namespace {

const OptionRow* find_row(std::string_view name) {
  for (const OptionRow& row : option_rows())
    if (row.name == name) return &row;
  return nullptr;
}

}  // namespace

const OptionRow& option_row(const std::string& name) {
  const OptionRow* const row = find_row(name);
  if (row == nullptr) throw InputError(fmt::format("there is no option named {}", name));
  return *row;
}

void check_values(const Job& job) {
  for (const OptionRow& row : option_rows())
    if (row.check) row.check(job);
}

Json recorded_options(const Job& job) {
  using enum OptionRow::Recording;
  Json json = Json::object();
  for (const OptionRow& row : option_rows())
    if (row.recording == always || (row.recording == when_set && row.is_set(job)))
      json[row.key] = row.value(job);
  return json;
}

std::string checksum_text(const Checksum& checksum) {
  return fmt::format("{:.12g}", checksum.weighted_sum);
}

std::string respell(std::string_view text, const std::function<std::string(const Option&)>& spell) {
  std::string result;
  while (!text.empty()) {
    const std::size_t end = text[0] == '`' ? text.find('`', 1) : std::string_view::npos;
    const OptionRow* const row =
        end != std::string_view::npos ? find_row(text.substr(1, end - 1)) : nullptr;
    if (row == nullptr) {
      result += text[0];
    } else {
      result += spell ? spell(*row) : row->spelling;
    }
    text.remove_prefix(row == nullptr ? 1 : end + 1);
  }
  return result;
}

}  // namespace orthant
