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
#include "base/units.hpp"
#include "io/formats/parsers.hpp"
#include "io/sheet.hpp"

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
  const auto first = static_cast<unsigned char>(field[0]);
  const bool is_other_letter = first >= 0xc3 && first < 0xe2;  // in UTF-8; signs lie outside
  return std::isalpha(first) != 0 || is_other_letter || field.find(':') != std::string_view::npos ||
         std::count(field.begin() + 1, field.end(), '-') > 1 ||
         std::count(field.begin(), field.end(), '/') > 1;
}

Index count_numbers(const Fields& fields, bool has_decimal_comma) {
  return std::count_if(fields.begin(), fields.end(), [&](std::string_view field) {
    return std::isfinite(parse_value(field, has_decimal_comma).value_or(NAN));
  });
}

bool has_name_between_tabs(std::string_view line) {
  const Fields fields = split_fields(line, '\t');
  return fields.size() > 1 && std::ranges::any_of(fields, [](std::string_view field) {
           return field.find(' ') != std::string_view::npos && is_label(field);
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
      // Between tabs, "Alexa 488" is one name.
      const bool splits_name =
          dialect.separator == ' ' && !is_whole && has_name_between_tabs(lines[i].text);
      score.second += splits_name ? 0 : count_numbers(fields, dialect.has_decimal_comma);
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

using Names = std::vector<std::string>;

/// Takes away the lines that begin an ENVI plot file, such as "Column 2: Bitumen~~1".
Names take_envi_names(std::vector<Line>& lines) {
  Names names;
  if (lines.empty() || !lines[0].text.starts_with("ENVI ASCII")) return names;
  auto line = lines.begin() + 1;
  for (; line != lines.end() && line->text.starts_with("Column "); ++line) {
    const std::string_view name = line->text.substr(line->text.find(':') + 1);
    names.emplace_back(trim(name.substr(0, name.rfind("~~")), " \t"));
  }
  lines.erase(lines.begin(), line);
  return names;
}

/// The lines of a table, and how they are written.
struct Grid {
  std::vector<Line> lines;
  Dialect dialect;
  Index columns = 0;

  Fields fields(std::size_t line) const {
    return split_fields(lines[line].text, dialect.separator);
  }
  double number(std::string_view field) const {
    return parse_value(field, dialect.has_decimal_comma).value_or(NAN);
  }
  /// NaN for whatever else a line has, or lacks, from a column on.
  std::vector<double> numbers(std::size_t line, Index from) const {
    Fields all = fields(line);
    all.resize(columns);
    std::vector<double> values;
    for (Index j = from; j < columns; ++j) values.push_back(number(all[j]));
    return values;
  }
};

/// A separator at the end of every line makes no column.
Index count_columns(const Grid& grid) {
  const std::size_t lines = grid.lines.size();
  const Index middle = std::ssize(grid.fields(lines * 2 / 3));
  Index columns = 0;
  for (std::size_t i = lines / 2; i < lines; i += 1 + lines / 400) {
    const Fields fields = grid.fields(i);
    const auto last =
        std::find_if(fields.rbegin(), fields.rend(), [](auto field) { return !field.empty(); });
    columns = std::max(columns, std::min(fields.rend() - last, middle));
  }
  return columns;
}

/// Titles and headers come before the first line of which more than half is numbers.
std::size_t first_row(const Grid& grid, const std::string& place) {
  const auto find = [&](const auto& is_row) {
    std::size_t line = 0;
    while (line < grid.lines.size() && !is_row(line)) ++line;
    return line;
  };
  const bool has_decimal_comma = grid.dialect.has_decimal_comma;
  std::size_t first = find([&](std::size_t line) {
    return 2 * count_numbers(grid.fields(line), has_decimal_comma) > grid.columns;
  });
  if (first == grid.lines.size() && grid.columns == 2)  // a name and a number
    first = find([&](std::size_t line) { return std::isfinite(grid.numbers(line, 1)[0]); });
  if (first == grid.lines.size())
    throw InputError(place + ": holds no table of numbers; check the file");
  // A row of missing values is a sample, not a title.
  while (first > 0) {
    const Fields above = grid.fields(first - 1);
    if (std::ssize(above) < grid.columns || !std::all_of(above.begin(), above.end(), [&](auto f) {
          return parse_value(f, has_decimal_comma).has_value();
        }))
      break;
    --first;
  }
  return first;
}

/// Empty unless the line has a name for each column.
Names names_in(std::string_view line, const Grid& grid) {
  Names names;
  for (const std::string_view field : split_fields(line, grid.dialect.separator)) {
    const bool is_unit = grid.dialect.separator == ' ' && !names.empty() &&
                         (field.starts_with('(') || field.starts_with('['));
    if (is_unit) names.back() += " ";
    (is_unit ? names.back() : names.emplace_back()) += field;
  }
  names.resize(std::ssize(names) < grid.columns ? 0 : grid.columns);
  return names;
}

/// NumPy writes its header as a comment. Between blanks, any sentence might pass for one.
Names names_in_comment(std::string_view text, const Line& row, const Grid& grid) {
  std::string_view above = trim(text.substr(0, row.text.data() - text.data()), "\r\n");
  above.remove_prefix(above.find_last_of("\r\n") + 1);
  if (!above.starts_with('#')) return {};
  above = trim(above, "# ");
  const Names names = names_in(above, grid);
  const bool is_header =
      !names.empty() &&
      (grid.dialect.separator == ' '
           ? is_axis(parse_heading(names[0]))
           : std::ssize(split_fields(above, grid.dialect.separator)) == grid.columns);
  return is_header ? names : Names();
}

/// Whether a first row of numbers is evidently a header, as of wavelengths over spectra.
bool is_header_of_numbers(const Grid& grid, std::size_t line) {
  // So many values run evenly by no chance, unless the rows below do so too.
  constexpr Index least_columns = 16;
  constexpr std::size_t rows_compared = 8;
  // A name like those below it may well be that of a baseline, which rises evenly but stays small.
  constexpr double least_position = 100;
  constexpr std::array<std::string_view, 9> headings{
      "name", "sample name", "id", "sample", "spectrum", "file", "label", "material", ""};
  if (line + 1 == grid.lines.size() || grid.columns < 3) return false;
  const std::string_view corner = grid.fields(line)[0];
  const std::string_view below = grid.fields(line + 1)[0];
  const bool has_corner = std::isnan(grid.number(corner));
  if (has_corner && is_axis(parse_heading(corner))) return true;
  const std::vector<double> values = grid.numbers(line, has_corner ? 1 : 0);
  const bool is_over_names = has_corner && !parse_value(below, grid.dialect.has_decimal_comma);
  // An empty corner over numbers may be a missing value.
  if (std::ranges::count(headings, lower_case(corner)) > 0 && (is_over_names || !corner.empty()))
    return runs_one_way(values);
  if (std::ssize(values) < least_columns || !runs_evenly(values) ||
      (is_over_names && std::ranges::max(values) < least_position))
    return false;
  for (std::size_t i = line + 1; i < std::min(grid.lines.size(), line + 1 + rows_compared); ++i)
    if (runs_evenly(grid.numbers(i, has_corner ? 1 : 0))) return false;
  return true;
}

/// From names such as "450" or "450 nm", unless they only count the columns.
std::optional<Coordinate> positions_in(std::span<const std::string> names, Coordinate heading) {
  std::vector<double> values;
  for (std::string name : names) {
    std::ranges::replace(name, ',', '.');
    const std::optional<Quantity> one = parse_quantity(name);
    if (!one || (!one->unit.empty() && !is_known_unit(one->unit))) return std::nullopt;
    if (values.empty() && !one->unit.empty()) heading.unit = one->unit;
    if (!one->unit.empty() && one->unit != heading.unit) return std::nullopt;
    values.push_back(one->value);
  }
  if (!runs_one_way(values)) return std::nullopt;
  const bool counts = (values[0] == 0 || values[0] == 1) && heading.unit.empty() &&
                      values.back() == values[0] + static_cast<double>(values.size() - 1);
  return counts ? std::nullopt
                : std::optional(with_positions(std::move(heading), std::move(values)));
}

/// Finds positions or names in the first column.
/// @param is_certain Whether the header shows that it holds no values.
void label_rows(Sheet& sheet, std::span<const Line> lines, char separator, bool is_certain) {
  // Fewer values may run evenly by chance.
  constexpr Index least_rows = 20;
  // More are the clock times of a recording, and no names of channels or spectra.
  constexpr Index most_names = 1 << 16;
  constexpr std::size_t longest_name = 200;
  const auto& [rows, columns, ignored] = sheet.table;
  if (columns < 2) return;
  std::vector<double> values = sheet.column(0);
  const Coordinate heading =
      parse_heading(sheet.columns.names.empty() ? "" : sheet.columns.names[0]);
  if (is_axis(heading) ? runs_one_way(values)
                       : columns > 2 && rows >= least_rows && runs_evenly(values)) {
    sheet.rows.positions = with_positions(heading, std::move(values));
  } else if (rows <= most_names &&
             (is_certain || std::ranges::all_of(values, [](double v) { return std::isnan(v); }))) {
    for (const Line& line : lines)
      sheet.rows.names.emplace_back(
          split_fields(trim(line.text, " ").substr(0, longest_name), separator)[0]);
    if (std::ranges::count(sheet.rows.names, sheet.rows.names[0]) == rows && rows > 1)
      sheet.rows.names.clear();
  }
  sheet.has_label_column = is_certain || sheet.rows.positions || !sheet.rows.names.empty();
}

/// Finds positions in the header. A column of labels has none, and so is then no channel.
void label_columns(Sheet& sheet, bool may_drop_labels) {
  const Names& names = sheet.columns.names;
  if (names.empty()) return;
  const bool has_corner = sheet.has_label_column && !parse_quantity(names[0]);
  if (sheet.has_label_column && !may_drop_labels) return;
  const Coordinate corner = parse_heading(has_corner && !sheet.rows.positions ? names[0] : "");
  std::optional<Coordinate> positions = positions_in(std::span(names).subspan(has_corner ? 1 : 0),
                                                     is_axis(corner) ? corner : Coordinate());
  if (!positions) return;
  if (has_corner) {
    sheet.drop_label_column();
  } else {
    sheet.rows = {};
    sheet.has_label_column = false;
  }
  sheet.columns.positions = std::move(positions);
}

}  // namespace

std::shared_ptr<Array> parse_text(std::string_view text, const std::string& place) {
  Grid grid{split_lines(text)};
  Names names = take_envi_names(grid.lines);
  if (grid.lines.empty()) throw InputError(place + ": holds no numbers; check the file");
  grid.dialect = guess_dialect(grid.lines);
  grid.columns = count_columns(grid);
  std::size_t first = first_row(grid, place);
  if (std::ssize(names) != grid.columns)
    names = first > 0 ? names_in(grid.lines[first - 1].text, grid) : Names();
  // Instruments put a row of units under the names.
  if (names.size() > 2 && first > 1 &&
      std::equal(names.begin() + 2, names.end(), names.begin() + 1)) {
    if (Names above = names_in(grid.lines[first - 2].text, grid); !above.empty()) {
      if (is_known_unit(names[0])) above[0] += " (" + names[0] + ")";
      names = std::move(above);
    }
  }
  Sheet sheet{place};
  const bool has_numeric_header = names.empty() && is_header_of_numbers(grid, first);
  if (has_numeric_header) {
    sheet.notes.push_back(fmt::format("line {} labels the columns", grid.lines[first].number));
    names = names_in(grid.lines[first++].text, grid);
  }
  if (names.empty()) names = names_in_comment(text, grid.lines[first], grid);

  const auto rows = std::span<const Line>(grid.lines).subspan(first);
  sheet.table = {std::ssize(rows), grid.columns,
                 read_values(rows, grid.columns, grid.dialect, place)};
  if (names.empty() && labels_columns(sheet.table.values.data(), grid.columns, std::ssize(rows)))
    throw InputError(
        fmt::format("{}: line {} rises evenly, so it may label the columns or be a sample; if it "
                    "is a header, begin it with #; if not, put a header above it",
                    place, rows[0].number));
  const bool has_corner = has_numeric_header && !names.empty() && !parse_quantity(names[0]);
  sheet.columns.names = std::move(names);
  label_rows(sheet, rows, grid.dialect.separator, has_corner);
  // Under a header of words, a column of times stays a channel, and so is there when rebuilt.
  label_columns(sheet, has_numeric_header || !sheet.rows.positions);
  if (has_corner) sheet.drop_label_column();
  return sheet_array(std::move(sheet));
}

std::shared_ptr<Array> open_text(const std::string& path) {
  constexpr Index most_bytes = 2'000'000'000;
  const std::string text = read_bytes(path, most_bytes);
  if (std::ssize(text) == most_bytes)
    throw InputError(path + ": text is read whole, up to 2 GB; save it as HDF5 or .npy");
  return parse_text(text, path);
}

}  // namespace orthant::io
