#include "base/option_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <regex>
#include <sstream>

namespace orthant {

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}
template std::optional<int> parse_number(std::string_view text);
template std::optional<Index> parse_number(std::string_view text);
template std::optional<std::uint64_t> parse_number(std::string_view text);
template std::optional<double> parse_number(std::string_view text);

std::optional<Index> parse_size(const std::string& text) {
  std::smatch parts;
  if (!std::regex_match(text, parts,
                        std::regex(R"(([\d.]+) *(?:([kmgtp])i?)?b?)", std::regex::icase)))
    return std::nullopt;
  const auto unit =
      parts[2].matched ? std::string_view("kmgtp").find(std::tolower(*parts[2].first)) + 1 : 0;
  const double bytes =
      std::ldexp(parse_number<double>(parts.str(1)).value_or(NAN), 10 * static_cast<int>(unit));
  return bytes < 0x1p63 ? std::optional(static_cast<Index>(bytes)) : std::nullopt;
}

std::optional<std::vector<Index>> parse_axes(const std::string& text) {
  std::vector<Index> axes;
  if (text == "none") return axes;
  std::istringstream stream(text + ",");
  for (char comma = 0; stream.peek() != EOF;)
    if (!(stream >> axes.emplace_back() >> comma) || comma != ',') return std::nullopt;
  return axes;
}

std::optional<Ranges> parse_ranges(const std::string& text) {
  Ranges ranges;
  std::istringstream stream(text + ",");
  for (char mark = 0; stream.peek() != EOF;) {
    auto& [first, last] = ranges.emplace_back();
    stream >> first >> mark;
    if (mark != '-') {
      last = first;
    } else {
      (stream.peek() == ',' ? stream : stream >> last.emplace()) >> mark;
    }
    if (!stream || mark != ',' || first < 0 || last.value_or(first) < first) return std::nullopt;
  }
  return ranges;
}

std::string axes_text(const std::vector<Index>& axes) {
  return axes.empty() ? "none" : fmt::format("{}", fmt::join(axes, ","));
}

std::string ranges_text(const Ranges& ranges) {
  std::vector<std::string> parts;
  for (const auto& [first, last] : ranges)
    parts.push_back(fmt::format("{}-{}", first, last ? std::to_string(*last) : ""));
  return fmt::format("{}", fmt::join(parts, ","));
}

std::vector<std::uint8_t> flags_of(const Ranges& ranges, Index count, const std::string& place,
                                   const std::string& option) {
  std::vector<std::uint8_t> flags(count);
  for (const auto& [first, last] : ranges) {
    for (const Index end : {last.value_or(first), first})
      if (end < 0 || end >= count)
        throw InputError(
            fmt::format("{}: `{}` names {}, and there are only 0 to {}; choose among those", place,
                        option, end, count - 1));
    if (last.value_or(first) < first)
      throw InputError(fmt::format("`{}` {}: a range must rise", option, ranges_text(ranges)));
    std::fill(flags.begin() + first, flags.begin() + last.value_or(count - 1) + 1, 1);
  }
  return flags;
}

}  // namespace orthant
