#include "io/spectra.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/option_text.hpp"
#include "base/units.hpp"
#include "io/channel_choice.hpp"
#include "io/container.hpp"
#include "io/resampling.hpp"
#include "io/results/result_file.hpp"
#include "io/sheet.hpp"

namespace orthant::io {
namespace {

Sheet sheet_of(const Array& array) {
  if (const Sheet* const own = sheet_behind(array)) return *own;
  Sheet sheet{array.info().name, table_of(array)};
  Coordinates positions = array.axis_coordinates();
  positions.resize(2);
  sheet.rows.positions = positions[0];
  sheet.columns = {array.channel_names(sheet.table.columns), positions[1]};
  if (sheet.table.rows != sheet.table.columns)
    sheet.rows.names = array.channel_names(sheet.table.rows);
  return sheet;
}

/// A model's matrices are zero in the channels that it did not use, where they are unknown.
Sheet sheet_of(const Model& model, const std::string& dataset, const Record& file,
               const DataChannels& data) {
  Sheet sheet{file.name() + ":" + dataset,
              file.read(dataset),
              {model.reading.channel_names, model.reading.channel_coordinate}};
  const Index columns = sheet.table.columns;
  if (dataset != "/offset") sheet.columns.names = model.source_names;
  // The same channels may be constant here too, and so be left out later.
  const bool may_be_unused =
      model.mixing.rows == data.count &&
      position_mismatch(sheet.rows.positions, "", data.reading.channel_coordinate, "", data.count)
          .empty();
  Index unknown = 0;
  for (Index j = 0; j < model.mixing.rows; ++j) {
    if (model.channels_used[j] != 0) continue;
    if (!may_be_unused) std::fill_n(&sheet.table.values[j * columns], columns, NAN);
    unknown += may_be_unused && !is_among(data.unwanted, j) ? 1 : 0;
  }
  if (unknown > 0)
    sheet.notes.push_back(
        fmt::format("its fit left out {} of these channels, so it does not know them; leave them "
                    "out of `channels`",
                    unknown));
  return sheet;
}

Sheet open_sheet(const std::string& location, const std::string& usual, const DataChannels& data) {
  Location place = Location::parse(location);
  require_file(place.file);
  if (!is_hdf5(place.file)) return sheet_of(*open_array(place));
  const std::unique_ptr<const Record> file = open_record(place.file);
  if (!has_model(*file)) {
    if (!place.dataset && file->has(usual)) place.dataset = usual;
    return sheet_of(*open_array(place));
  }
  const Model model = read_model(*file);
  const bool has_endmembers = model.endmembers.rows > 0;
  std::string dataset =
      place.dataset.value_or(usual == "/mixing" && has_endmembers ? "/endmembers" : usual);
  if (!dataset.starts_with('/')) dataset = "/" + dataset;
  if (dataset == "/mixing" || dataset == "/offset" || (dataset == "/endmembers" && has_endmembers))
    return sheet_of(model, dataset, *file, data);
  return sheet_of(*open_array(place));
}

class Matcher {
 public:
  Matcher(Sheet& sheet, const DataChannels& data) : sheet_(sheet), data_(data) {
    for (Index j = 0; j < data.count; ++j)
      if (!is_among(data.unwanted, j)) wanted_.push_back(j);
  }

  /// Leaves a row per channel and a column per spectrum.
  void match() {
    const std::optional<Coordinate>& own = sheet_.rows.positions;
    const bool is_declared = own && (!sheet_.has_label_column || is_axis(*own));
    if (!is_declared && sheet_.rows.names.empty() && !sheet_.columns.positions &&
        sheet_.table.columns > 1)
      judge_first_column();
    sheet_.drop_label_column();
    drop_further_axes();
    if (has_spectra_in_rows()) sheet_.transpose();
    for (Index i = sheet_.table.columns - 1; i >= 0; --i)
      if (std::ranges::all_of(sheet_.column(i), [](double v) { return std::isnan(v); }))
        sheet_.drop_column(i);
    if (sheet_.table.columns == 0) refuse("holds no spectrum; check the file");
    if (sheet_.rows.positions && data_.reading.channel_coordinate) {
      match_positions();
    } else if (names_any_channel(sheet_.rows.names) &&
               sheet_.rows.names != data_.reading.channel_names) {
      match_names();
    } else {
      match_order();
    }
    require_values();
  }

 private:
  [[noreturn]] void refuse(const std::string& why) const {
    throw InputError(sheet_.name + ": " + why);
  }

  bool counts_channels(Index count) const {
    return count == data_.count || count == std::ssize(wanted_);
  }

  bool names_any_channel(const std::vector<std::string>& names) const {
    return std::ranges::any_of(names, [&](const std::string& name) {
      return !entries_named(data_.reading.channel_names, name).empty();
    });
  }

  /// Whether they span about what the data's channels do, which a spectrum does by no chance.
  bool lie_like_channels(const Coordinate& positions) const {
    constexpr double most_shift = 0.1;  // of the span
    if (!data_.reading.channel_coordinate) return false;
    const Coordinate& own = *data_.reading.channel_coordinate;
    const double factor = unit_factor(positions, own).value_or(NAN);
    const auto [least, most] = std::minmax({own.at(0), own.at(data_.count - 1)});
    const auto [from, to] = std::minmax({positions.at(0), positions.at(sheet_.table.rows - 1)});
    return std::abs(from * factor - least) + std::abs(to * factor - most) <
           2 * most_shift * (most - least);
  }

  /// Without a header that says so, a first column that rises may be positions or a spectrum.
  void judge_first_column() {
    std::optional<Coordinate>& positions = sheet_.rows.positions;
    const std::vector<double> first = sheet_.column(0);
    const bool is_steady = std::exchange(sheet_.has_label_column, false);
    positions.reset();
    if (!runs_one_way(first)) return;
    const Coordinate found = with_positions({}, first);
    const bool has_a_row_each = counts_channels(sheet_.table.rows);
    // That is how pandas writes its index, and how people number channels.
    const bool is_numbered = sheet_.table.rows > 3 && (first[0] == 0 || first[0] == 1) &&
                             std::ranges::adjacent_find(first, [](double a, double b) {
                               return b != a + 1;
                             }) == first.end();
    const bool is_index =
        !sheet_.columns.names.empty() && (sheet_.columns.names[0].empty() || is_numbered);
    if (lie_like_channels(found) || !(has_a_row_each || counts_channels(sheet_.table.columns)))
      positions = found;
    sheet_.has_label_column = positions || is_index;
    if (has_a_row_each && is_steady && !sheet_.has_label_column)
      sheet_.notes.emplace_back(
          "the first column runs evenly, and is taken as a spectrum; if it holds wavelengths, say "
          "so in a header");
  }

  /// Some programs put the wavelengths last, or repeat them before each spectrum.
  void drop_further_axes() {
    for (Index i = std::ssize(sheet_.columns.names) - 1; i >= 0; --i) {
      const Coordinate heading = parse_heading(sheet_.columns.names[i]);
      const std::vector<double> values = sheet_.column(i);
      if (!is_axis(heading) || !runs_one_way(values)) continue;
      std::optional<Coordinate>& positions = sheet_.rows.positions;
      const Coordinate found = with_positions(heading, values);
      if (positions && is_axis(*positions) &&
          positions_of(*positions, sheet_.table.rows) != positions_of(found, sheet_.table.rows))
        refuse("has several columns of positions that differ; give all spectra the same");
      positions = found;
      sheet_.drop_column(i);
    }
  }

  bool has_spectra_in_rows() const {
    const auto& [rows, columns] = std::tie(sheet_.rows, sheet_.columns);
    if ((rows.positions && is_axis(*rows.positions)) || names_any_channel(rows.names)) return false;
    const bool has_a_row_each = counts_channels(sheet_.table.rows);
    if (has_a_row_each && counts_channels(sheet_.table.columns) && !rows.names.empty() &&
        !columns.positions && !names_any_channel(columns.names))
      refuse(
          "is square, and its labels name no channel of the data, so either its rows or its "
          "columns may be the spectra; give it a spectrum per column, and no column of labels");
    // Numbers over a plain matrix may only name its spectra.
    if (columns.positions)
      return is_axis(*columns.positions) || !rows.names.empty() ||
             (!rows.positions && !has_a_row_each);
    return names_any_channel(columns.names) ||
           (!rows.positions && !has_a_row_each && counts_channels(sheet_.table.columns));
  }

  /// @param rows Of the table, for each channel; negative if it has none.
  void take_rows(const std::vector<Index>& rows) {
    Table taken{data_.count, sheet_.table.columns, {}};
    for (const Index row : rows)
      for (Index i = 0; i < taken.columns; ++i)
        taken.values.push_back(row < 0 ? NAN : sheet_.table(row, i));
    sheet_.table = std::move(taken);
  }

  void match_positions() {
    const Coordinate& own = *sheet_.rows.positions;
    const Coordinate& theirs = *data_.reading.channel_coordinate;
    const std::string both =
        fmt::format("has {}, and the data {}", coordinate_text(own, sheet_.table.rows),
                    coordinate_text(theirs, data_.count));
    const std::optional<double> factor = unit_factor(own, theirs);
    if (!factor) refuse(both + ", which do not convert; give it in the data's unit");
    std::vector<double> positions = positions_of(own, sheet_.table.rows);
    for (double& position : positions) position *= *factor;
    const auto [table, interpolated, averaged] =
        resample(sheet_.table, positions, positions_of(theirs, data_.count));
    if ((own.unit.empty() || theirs.unit.empty()) && (*factor != 1 || interpolated + averaged > 0))
      sheet_.notes.push_back(
          fmt::format("{}; a unit is missing, so by their size they are taken as {}", both,
                      *factor == 1 ? "alike" : fmt::format("{:g} to 1", *factor)));
    if (interpolated > 0)
      sheet_.notes.push_back(fmt::format("interpolated at {} channels", interpolated));
    if (averaged > 0)
      sheet_.notes.push_back(fmt::format(
          "averaged over each of {} channels, taken to be as wide as they lie apart", averaged));
    sheet_.table = table;
    reach_ = both + ", so it ";
  }

  void match_names() {
    std::vector<Index> rows;
    for (const std::string& name : data_.reading.channel_names) {
      const std::vector<Index> found = entries_named(sheet_.rows.names, name);
      if (found.size() > 1) refuse(fmt::format("has the channel \"{}\" twice; remove one", name));
      rows.push_back(found.empty() ? -1 : found[0]);
    }
    take_rows(rows);
  }

  void match_order() {
    const Index rows = sheet_.table.rows;
    if (!counts_channels(rows))
      refuse(
          fmt::format("has {} rows, and the data has {} channels; give it a row per channel, or "
                      "give {} wavelengths",
                      rows, data_.count,
                      sheet_.rows.positions              ? "the data its"
                      : data_.reading.channel_coordinate ? "it its"
                                                         : "both their"));
    if (sheet_.rows.positions)
      sheet_.notes.emplace_back(
          "the data gives its channels no positions, so they are matched in order");
    const std::vector<std::string>& names = data_.reading.channel_names;
    if (!sheet_.rows.names.empty() && !names.empty() && sheet_.rows.names != names)
      sheet_.notes.push_back(fmt::format(
          R"(no row is named as a channel is, so they are matched in order: "{}" to "{}", and so on)",
          sheet_.rows.names[0], names[0]));
    if (rows == data_.count) return;
    std::vector<Index> places(data_.count, -1);
    for (Index row = 0; row < rows; ++row) places[wanted_[row]] = row;
    take_rows(places);
  }

  /// As `channels` takes them; by position if that can say it.
  std::string spelling_of(const std::vector<Index>& channels) const {
    Ranges ranges;
    for (const Index j : channels) {
      if (ranges.empty() || ranges.back().last != j - 1) ranges.push_back({j});
      ranges.back().last = j;
    }
    const std::optional<Coordinate>& own = data_.reading.channel_coordinate;
    if (ranges.size() > 1 || !own || !is_known_unit(own->unit)) return ranges_text(ranges);
    const auto [least, most] = std::minmax({own->at(channels.front()), own->at(channels.back())});
    return fmt::format("{:.8g}-{:.8g}{}", least, most, own->unit);
  }

  void require_values() {
    Table& table = sheet_.table;
    std::vector<Index> known;
    std::vector<Index> unknown;
    for (const Index j : wanted_) {
      const auto row = std::span(table.values).subspan(j * table.columns, table.columns);
      (std::ranges::all_of(row, [](double v) { return std::isfinite(v); }) ? known : unknown)
          .push_back(j);
    }
    if (known.empty())
      refuse(reach_ +
             "has finite values for none of the fitted channels; check its values and their unit");
    const std::vector<std::string>& names = data_.reading.channel_names;
    if (!unknown.empty())
      refuse(
          fmt::format("{}has no finite value for {} of the fitted channels, the first being {}; "
                      "extend it, or give `channels` {}",
                      reach_, unknown.size(),
                      names.empty() ? std::to_string(unknown[0]) : '"' + names[unknown[0]] + '"',
                      spelling_of(known)));
    std::ranges::replace_if(
        table.values, [](double v) { return !std::isfinite(v); }, 0);
  }

  Sheet& sheet_;
  const DataChannels& data_;
  std::vector<Index> wanted_;
  /// Begins a message about the channels that it lacks.
  std::string reach_;
};

/// No fit could share an amount between two equal spectra. Returns how many it drops.
Index drop_repeats(Sheet& sheet) {
  std::vector<std::vector<double>> columns;
  for (Index i = 0; i < sheet.table.columns; ++i) columns.push_back(sheet.column(i));
  const std::vector<std::string> names = sheet.columns.names;
  const auto spelled = [&](Index i) {
    return names.empty() ? std::to_string(i) : fmt::format("{} (\"{}\")", i, names[i]);
  };
  Index dropped = 0;
  for (Index i = 0; i < std::ssize(columns); ++i) {
    const Index first = std::ranges::find(columns, columns[i]) - columns.begin();
    if (first == i) continue;
    sheet.notes.push_back(
        fmt::format("spectrum {} repeats {}; left out", spelled(i), spelled(first)));
    sheet.drop_column(i - dropped++);
  }
  return dropped;
}

}  // namespace

Spectra read_spectra(const std::string& location, const std::string& usual,
                     const DataChannels& data) {
  Sheet sheet = open_sheet(location, usual, data);
  Spectra spectra;
  // One number may stand for all channels.
  if (sheet.table.values.size() != 1) {
    Matcher(sheet, data).match();
    spectra.repeats = drop_repeats(sheet);
  }
  spectra.table = std::move(sheet.table);
  spectra.names = std::move(sheet.columns.names);
  for (const std::string& note : sheet.notes) spectra.notes.push_back(sheet.name + ": " + note);
  return spectra;
}

}  // namespace orthant::io
