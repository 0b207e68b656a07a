#include "io/result_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <orthant/error.hpp>

#include "io/json.hpp"
#include "io/names.hpp"

namespace orthant::io {
namespace {

/// Reads a dataset of finite numbers that must have a given shape.
Table read_part(hid_t file, const std::string& path, const std::string& name, Index rows,
                Index columns) {
  Table table = read_table(file, name);
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (table.rows != rows || table.columns != columns || table.values.empty() ||
      !std::all_of(table.values.begin(), table.values.end(), is_finite))
    throw InputError(fmt::format("{}:{}: expected {} x {} finite numbers; the result is damaged",
                                 path, name, rows, columns));
  return table;
}

}  // namespace

void write_origin(hid_t file, const std::vector<std::string>& inputs) {
  write_attribute(file, "format_version", format_version);
  write_attribute(file, "version", std::string(ORTHANT_VERSION));
  write_attribute(file, "inputs", inputs);
}

void write_result(hid_t file, const Result& result, const Options& options) {
  const auto& [model, summary] = result;
  write_dataset(file, "/mixing", model.mixing);
  write_dataset(file, "/unmixing", model.unmixing);
  write_dataset(file, "/whitening", model.whitening);
  write_dataset(file, "/offset", model.offset);
  write_dataset(file, "/mean", model.mean);
  write_dataset(file, "/deviation", model.deviation);
  write_dataset(file, "/channels_used", model.channels_used);
  write_dataset(file, "/eigenvalues", summary.eigenvalues);
  for (const auto& [name, values] : summary.history)
    write_dataset(file, "/history/" + name, values);

  write_attribute(file, "method", name_of(options.method));
  write_attribute(file, "optimizer", name_of(options.optimizer));
  write_attribute(file, "options", to_text(to_json(options)));
  write_attribute(file, "seed", static_cast<std::int64_t>(options.seed));
  const Json figures = to_json(summary);
  for (const auto& [name, value] : figures.items()) {
    if (value.is_string()) {
      write_attribute(file, name, value.get<std::string>());
    } else if (value.is_array()) {
      write_attribute(file, name, value.get<std::vector<std::string>>());
    } else if (value.is_number_float()) {
      write_attribute(file, name, value.get<double>());
    } else {
      write_attribute(file, name,
                      value.is_boolean() ? Index{value.get<bool>()} : value.get<Index>());
    }
  }
}

bool is_result(hid_t file) {
  return read_number(file, "format_version") && exists(file, "/mixing");
}

Model read_model(const std::string& path) {
  const Handle file = open_for_reading(path);
  if (!is_result(file))
    throw InputError(path + ": not a result; name a file that `orthant fit` wrote");
  if (const double version = read_number(file, "format_version").value_or(0);
      version > format_version)
    throw InputError(
        fmt::format("{}: has format version {}, and this program reads up to {}; "
                    "use a newer orthant",
                    path, version, format_version));
  const Table mixing = read_table(file, "/mixing");
  const Index d = mixing.rows;
  const Index k = mixing.columns;
  const auto part = [&](const std::string& name, Index rows, Index columns) {
    return read_part(file, path, name, rows, columns);
  };
  const std::vector<double> used = part("/channels_used", d, 1).values;
  return {part("/mixing", d, k),        part("/unmixing", k, d),    part("/whitening", k, d),
          part("/offset", d, 1).values, part("/mean", d, 1).values, part("/deviation", d, 1).values,
          {used.begin(), used.end()}};
}

}  // namespace orthant::io
