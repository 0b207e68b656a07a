#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <orthant/option_table.hpp>

#include "base/names.hpp"
#include "base/option_text.hpp"
#include "base/options.hpp"

/// How a row of the option table gets its parser, its JSON and its check from its field's type.
namespace orthant {

/// How values of a type are read from text, and written as JSON; null if they are not set.
template <class T>
struct Codec {
  static void describe(Option& option) {
    if constexpr (std::is_same_v<T, bool>) option.form = Option::Form::flag;
    if constexpr (std::is_enum_v<T>)
      for (const auto& [name, value] : names(T{})) option.choices.push_back(name);
  }
  static bool parse(const std::string& text, T& value) {
    std::optional<T> parsed;
    if constexpr (std::is_same_v<T, bool>) {
      if (text == "true" || text == "false") parsed = text == "true";
    } else if constexpr (std::is_enum_v<T>) {
      parsed = named<T>(text);
    } else if constexpr (std::is_arithmetic_v<T>) {
      parsed = parse_number<T>(text);
    } else if constexpr (std::is_same_v<T, Ranges>) {
      parsed = parse_ranges(text);
    } else if constexpr (std::is_same_v<T, std::vector<Index>>) {
      parsed = parse_axes(text);
    } else if constexpr (std::is_same_v<T, std::string>) {
      parsed = text;
    }
    if (parsed) value = std::move(*parsed);
    return parsed.has_value();
  }
  static Json to_json(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return to_name(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      return std::isfinite(value) ? Json(value) : Json(fmt::to_string(value));
    } else if constexpr (std::is_same_v<T, Ranges>) {
      return value.empty() ? Json() : Json(ranges_text(value));
    } else if constexpr (std::is_same_v<T, Table>) {
      return (value.values.size() > 1 ? "a matrix with the checksum " : "") +
             checksum_text(Checksum(value.values.data(), std::ssize(value.values)));
    } else {
      return value;
    }
  }
};

template <class T>
struct Codec<std::optional<T>> {
  static void describe(Option& option) { Codec<T>::describe(option); }
  static bool parse(const std::string& text, std::optional<T>& value) {
    return Codec<T>::parse(text, value.emplace());
  }
  static Json to_json(const std::optional<T>& value) {
    return value ? Codec<T>::to_json(*value) : Json();
  }
};

template <class T>
requires std::is_constructible_v<T, std::string>
struct Codec<std::vector<T>> {
  static constexpr bool is_data = std::is_same_v<T, Data>;

  static void describe(Option& option) {
    option.form = is_data ? Option::Form::list : Option::Form::comma_list;
  }
  static bool parse(const std::string& text, std::vector<T>& list) {
    list.emplace_back(text);
    return true;
  }
  static Json to_json(const std::vector<T>& list) {
    if (list.empty()) return {};
    // Data counts by its values, so that it may move.
    if constexpr (is_data) {
      return "given";
    } else {
      return list;
    }
  }
};

template <class Part>
auto& part_of(auto& job) {
  return std::get<std::conditional_t<std::is_const_v<std::remove_reference_t<decltype(job)>>,
                                     const Part&, Part&>>(
      std::tie(job.input, job.options, job.output, job.blend, job.recipe));
}

/// Builds a row.
class Row : public OptionRow {
 public:
  /// @param usage The flags, and after a blank what stands for the value; or, for an option that
  /// another one sets, how a message spells it.
  template <class Part, class T>
  Row(T Part::*field, const std::string& field_name, const std::string& usage,
      std::string text = "") {
    name = field_name;
    help = std::move(text);
    flags = help.empty() ? "" : usage.substr(0, usage.find(' '));
    spelling = help.empty() ? usage : flags.substr(0, flags.find(','));
    value_name = help.empty() ? "" : usage.substr(std::min(flags.size() + 1, usage.size()));
    key = help.empty() ? name : flags.substr(flags.find("--") + 2);
    std::replace(key.begin(), key.end(), '_', '-');
    Codec<T>::describe(*this);
    value = [field](const Job& job) { return Codec<T>::to_json(part_of<Part>(job).*field); };
    parsed_by(
        [field](Job& job, const std::string& given) {
          return Codec<T>::parse(given, part_of<Part>(job).*field);
        },
        !choices.empty()            ? fmt::format("one of {}", fmt::join(choices, ", "))
        : form == Form::flag        ? "true or false"
        : std::is_same_v<T, Ranges> ? "numbers or rising ranges from 0, such as 0,2-5,9-"
        : std::is_assignable_v<std::optional<Index>&, T> && !std::is_same_v<T, double> &&
                !std::is_same_v<T, std::optional<double>>
            ? "a whole number"
            : "a number");
  }

  /// @param wanted What to ask for if `parser` gives false.
  Row& parsed_by(const std::function<bool(Job&, const std::string&)>& parser,
                 const std::string& wanted);
  /// The option is a matrix, and its text names a file.
  /// @param dataset The one to take from a file that has several.
  Row& read_from(std::optional<Table> Options::*field, const std::string& dataset);
  /// The same matrix may also be given as one number.
  Row& or_number();
  /// Otherwise a column of zeros is refused.
  Row& may_be_zero();
  Row& within(double least, double most = INFINITY);
  Row& checked_by(std::function<void(const Job&)> rule);
  /// The result depends on it.
  Row& recorded(Recording when = Recording::when_set, const std::string& as = "");
  /// @param takers Separated by blanks.
  Row& only_in(const std::string& takers);
};

}  // namespace orthant
