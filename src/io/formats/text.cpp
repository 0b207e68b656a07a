// Tables of numbers as people and spreadsheets write them. What a column holds depends on all the
// lines, so a table is read whole.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <orthant/error.hpp>

#include "base/files.hpp"
#include "io/formats/parsers.hpp"

namespace orthant::io {
namespace {

using Fields = std::vector<std::string_view>;

struct Line {
  std::string_view text;
  Index number = 0;
};

struct Dialect {
  char separator = ' ';  ///< A space stands for any run of blanks.
  bool has_decimal_comma = false;
};

std::string_view trim(std::string_view text, std::string_view junk) {
  const auto is_junk = [&](char c) { return std::find(junk.begin(), junk.end(), c) != junk.end(); };
  while (!text.empty() && is_junk(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_junk(text.back())) text.remove_suffix(1);
  return text;
}

/// How R and spreadsheets write a missing value.
constexpr std::array<std::string_view, 9> no_values{"NA",      "N/A",   "n/a",   "#N/A",  "#DIV/0!",
                                                    "#VALUE!", "#NUM!", "#REF!", "#NAME?"};

bool is_comment(std::string_view line) {
  return line[0] == '%' || (line[0] == '#' && std::none_of(no_values.begin(), no_values.end(),
                                                           [&](std::string_view word) {
                                                             return line.starts_with(word);
                                                           }));
}

/// Without comments, and rows that hold only separators.
std::vector<Line> split_lines(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::vector<Line> lines;
  for (Index number = 1; !text.empty(); ++number) {
    const std::size_t end =
        std::find_if(text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r'; }) -
        text.begin();
    const std::string_view line = text.substr(0, end);
    if (const auto core = trim(line, " \t,;|\"\x1a"); !core.empty() && !is_comment(core))
      lines.push_back({line, number});
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
  return lines;
}

Fields split_fields(std::string_view line, char separator) {
  Fields fields;
  fields.reserve(line.size() / 4);
  bool is_quoted = false;
  for (std::size_t start = 0, at = 0; at <= line.size(); ++at) {
    if (at < line.size()) {
      is_quoted = is_quoted != (line[at] == '"');
      if (is_quoted || (line[at] != separator && !(separator == ' ' && line[at] == '\t'))) continue;
    }
    if (at > start || separator != ' ')
      fields.push_back(trim(line.substr(start, at - start), " \t\""));
    start = at + 1;
  }
  return fields;
}

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

/// NaN for a missing value, and none for other text.
std::optional<double> parse_value(std::string_view field, bool has_decimal_comma) {
  if (const auto plain = has_decimal_comma ? std::nullopt : parse_plain(field)) return plain;
  if (field.empty() || std::count(no_values.begin(), no_values.end(), field) > 0)
    return std::nan("");
  std::string text(field.starts_with('+') ? field.substr(1) : field);
  if (text.starts_with("\xe2\x88\x92")) text.replace(0, 3, "-");  // the typographic minus
  if (has_decimal_comma && text.find('.') != std::string::npos) return std::nullopt;
  for (char& c : text) c = c == 'D' || c == 'd' ? 'e' : c == ',' && has_decimal_comma ? '.' : c;
  return parse_plain(text);
}

/// A word, a date or a time, as against a number that is spelled oddly or has a unit.
bool is_label(std::string_view field) {
  return std::isalpha(static_cast<unsigned char>(field[0])) != 0 ||
         field.find(':') != std::string_view::npos ||
         std::count(field.begin() + 1, field.end(), '-') > 1 ||
         std::count(field.begin(), field.end(), '/') > 1;
}

Index count_numbers(const Fields& fields, bool has_decimal_comma) {
  return std::count_if(fields.begin(), fields.end(), [&](std::string_view field) {
    return std::isfinite(parse_value(field, has_decimal_comma).value_or(NAN));
  });
}

/// The dialect under which the most of the middle lines are wholly numbers, in two columns or more.
Dialect guess_dialect(const std::vector<Line>& lines) {
  Dialect best;
  std::pair<Index, Index> best_score{-1, -1};
  for (const Dialect dialect : {Dialect{'\t'},
                                {';'},
                                {'|'},
                                {','},
                                {' '},
                                {'\t', true},
                                {';', true},
                                {'|', true},
                                {',', true},
                                {' ', true}}) {
    std::pair<Index, Index> score;  // whole lines, then numbers
    for (std::size_t i = 0; i < lines.size(); i += 1 + lines.size() / 200) {
      const Fields fields = split_fields(lines[i].text, dialect.separator);
      const bool is_whole = fields.size() > 1 &&
                            std::all_of(fields.begin(), fields.end(), [&](std::string_view field) {
                              return parse_value(field, dialect.has_decimal_comma).has_value();
                            });
      score.first += is_whole ? 1 : 0;
      score.second += count_numbers(fields, dialect.has_decimal_comma);
    }
    if (score > best_score) std::tie(best, best_score) = std::pair(dialect, score);
  }
  return best;
}

/// 1,234 is one number in English, and another in German.
bool may_group_thousands(std::string_view field) {
  field = trim(field, "+-");
  const std::size_t comma = field.find(',');
  return comma == std::string_view::npos
             ? field.size() <= 3
             : comma >= 1 && comma <= 3 && field.size() == comma + 4 && field[0] != '0';
}

/// A first row of evenly rising numbers that the rest does not continue labels the columns: pandas
/// writes 0, 1, 2, and spectrometers write wavelengths.
bool labels_columns(const double* row, Index columns, Index rows) {
  if (columns < 3 || rows < 3) return false;
  const auto rises_evenly = [&](const double* values) {
    const double step = values[1] - values[0];
    for (Index j = 1; j < columns; ++j)
      if (!(step > 0 && std::abs(values[j] - values[j - 1] - step) <= 1e-6 * step)) return false;
    return true;
  };
  return rises_evenly(row) && !rises_evenly(row + columns);
}

/// Whether the first column rises about evenly, as times and wavelengths do.
bool counts_samples(const double* values, Index columns, Index rows) {
  if (columns < 3 || rows < 20) return false;
  const double usual = (values[(rows - 1) * columns] - values[0]) / static_cast<double>(rows - 1);
  Index uneven = 0;
  for (Index t = 1; t < rows; ++t) {
    const double step = values[t * columns] - values[(t - 1) * columns];
    if (!(step > 0)) return false;
    uneven += std::abs(step - usual) > 0.5 * usual ? 1 : 0;
  }
  return 20 * uneven < rows;
}

/// A column of labels without any number, such as one of events, becomes NaN.
std::vector<double> read_values(std::span<const Line> lines, Index columns, Dialect dialect,
                                const std::string& place) {
  constexpr Index most_values = 500'000'000;
  if (std::ssize(lines) * columns > most_values)
    throw InputError(place + ": text is read whole, up to 4 GB of values; save it as HDF5 or .npy");
  const auto complain = [&](const Line& line, Index j) {
    throw InputError(fmt::format(
        "{}: line {}, column {}: \"{}\" is not a plain number; mend it, or remove that line or "
        "column",
        place, line.number, j, split_fields(line.text, dialect.separator)[j].substr(0, 40)));
  };
  std::vector<const Line*> first_label(columns);
  std::vector<std::uint8_t> has_number(columns);
  std::vector<double> values(lines.size() * columns);
  double* next = values.data();
  bool is_ambiguous = dialect.has_decimal_comma;
  for (const Line& line : lines) {
    Fields fields = split_fields(line.text, dialect.separator);
    while (std::ssize(fields) > columns && (fields.back().empty() || is_label(fields.back())))
      fields.pop_back();
    if (std::ssize(fields) != columns)
      throw InputError(
          fmt::format("{}: line {} has {} values, and the others {}; mend or remove it", place,
                      line.number, fields.size(), columns));
    for (Index j = 0; j < columns; ++j) {
      const std::optional<double> value = parse_value(fields[j], dialect.has_decimal_comma);
      if (!value && !is_label(fields[j])) complain(line, j);
      if (!value && first_label[j] == nullptr) first_label[j] = &line;
      if (value && !std::isnan(*value)) has_number[j] = 1;
      if (has_number[j] != 0 && first_label[j] != nullptr) complain(*first_label[j], j);
      is_ambiguous = is_ambiguous && (!value || may_group_thousands(fields[j]));
      *next++ = value.value_or(std::nan(""));
    }
  }
  if (is_ambiguous)
    throw InputError(place +
                     ": commas as in 1,234 may be decimal or may group thousands; save it with "
                     "decimal points and no grouping");
  return values;
}

}  // namespace

std::shared_ptr<Array> parse_text(std::string_view text, const std::string& place) {
  const std::vector<Line> lines = split_lines(text);
  const Dialect dialect = guess_dialect(lines);
  const auto fields_of = [&](std::size_t i) {
    return split_fields(lines[i].text, dialect.separator);
  };
  if (lines.empty()) throw InputError(place + ": holds no numbers; check the file");
  // A separator at the end of every line makes no column.
  const Fields middle = fields_of(lines.size() * 2 / 3);
  Index columns = 0;
  for (std::size_t i = lines.size() / 2; i < lines.size(); i += 1 + lines.size() / 400) {
    const Fields fields = fields_of(i);
    const auto last =
        std::find_if(fields.rbegin(), fields.rend(), [](auto field) { return !field.empty(); });
    columns = std::max(columns, std::min(fields.rend() - last, std::ssize(middle)));
  }
  // Titles and headers come before the first line of which more than half is numbers.
  std::size_t first = 0;
  while (first < lines.size() &&
         2 * count_numbers(fields_of(first), dialect.has_decimal_comma) <= columns)
    ++first;
  if (first == lines.size())
    throw InputError(place + ": holds no table of numbers; check the file");
  // A row of missing values is a sample, not a title.
  while (first > 0) {
    const Fields above = fields_of(first - 1);
    if (std::ssize(above) < columns || !std::all_of(above.begin(), above.end(), [&](auto f) {
          return parse_value(f, dialect.has_decimal_comma).has_value();
        }))
      break;
    --first;
  }

  const Index rows = std::ssize(lines) - static_cast<Index>(first);
  std::vector<double> values =
      read_values(std::span(lines).subspan(first), columns, dialect, place);
  ArrayInfo info{.shape = {rows, columns},
                 .name = place,
                 .has_index_channel = counts_samples(values.data(), columns, rows),
                 .file = absolute_path(place)};
  const Fields header = first > 0 ? fields_of(first - 1) : Fields();
  if (std::ssize(header) >= columns) {
    info.channel_names.assign(header.begin(), header.begin() + columns);
  } else if (labels_columns(values.data(), columns, rows)) {
    throw InputError(
        fmt::format("{}: line {} rises evenly, so it may label the columns or be a sample; if it "
                    "is a header, begin it with #; if not, put a header above it",
                    place, lines[first].number));
  }
  return own_array(std::move(info), std::move(values));
}

std::shared_ptr<Array> open_text(const std::string& path) {
  constexpr Index most_bytes = 2'000'000'000;
  const std::string text = read_bytes(path, most_bytes);
  if (std::ssize(text) == most_bytes)
    throw InputError(path + ": text is read whole, up to 2 GB; save it as HDF5 or .npy");
  return parse_text(text, path);
}

}  // namespace orthant::io
