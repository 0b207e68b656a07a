#pragma once

#include <cstdint>
#include <optional>
#include <orthant/input.hpp>
#include <string>
#include <string_view>
#include <vector>

/// Options' values as users write them. Each parser gives none for other text.
namespace orthant {

template <class Number>
std::optional<Number> parse_number(std::string_view text);
/// "512M", "4GiB" or "1000"; units are powers of 1,024.
std::optional<Index> parse_size(const std::string& text);
/// "0", "2,3" or "none".
std::optional<std::vector<Index>> parse_axes(const std::string& text);
/// "0-99,120-"
std::optional<Ranges> parse_ranges(const std::string& text);

std::string axes_text(const std::vector<Index>& axes);
std::string ranges_text(const Ranges& ranges);

/// Flags the numbers below `count` that some range holds. Throws `InputError` for one beyond.
/// @param option Its name.
std::vector<std::uint8_t> flags_of(const Ranges& ranges, Index count, const std::string& place,
                                   const std::string& option);

}  // namespace orthant
