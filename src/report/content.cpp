#include "report/content.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "base/units.hpp"
#include "io/container.hpp"
#include "io/results/result_file.hpp"

namespace orthant::report {
namespace {

/// Version 0.1.0 recorded no coordinate, but copied the input's labels.
std::optional<Coordinate> copied_coordinate(const Record& file, Index channels) {
  for (const Entry& entry : file.entries()) {
    if (!entry.is_numeric || entry.shape != Shape{channels} || entry.path.rfind('/') != 0) continue;
    if (const Coordinate heading = parse_heading(entry.path.substr(1)); is_axis(heading))
      return with_positions(heading, file.read(entry.path).values);
  }
  return std::nullopt;
}

/// Takes what a result says of its fit, and returns its model.
Model take_fit(const std::string& path, Content& content) {
  Result result = io::read_result(path);
  content.fit = Facts(io::open_record(path)->attributes("/"));
  content.summary = std::move(result.summary);
  content.options = Facts(Json::parse(content.summary.options, nullptr, false));
  if (content.summary.eigenvalues.empty() && content.has_search())
    throw InputError(path + ":/eigenvalues: is missing; the result is damaged");
  for (const auto& [name, values] : content.summary.history)
    if (values.size() != content.summary.history.begin()->second.size())
      throw InputError(path + ":/history: its datasets differ in length; the result is damaged");
  return std::move(result.model);
}

/// Seeks the result that `apply` used: where it was, and beside the output. Another fit may have
/// taken its name since, so it must have the output's model, if the output has one.
void find_fit(Content& content) {
  const std::filesystem::path named = content.own.text("result");
  const std::filesystem::path folder = std::filesystem::path(content.path).parent_path();
  for (const std::filesystem::path& path : {folder / named, folder / named.filename(), named}) {
    try {
      Content with_fit = content;
      const Model model = take_fit(path, with_fit);
      if (content.is_model_borrowed) with_fit.model = model;
      if (model.mixing.values != with_fit.model.mixing.values ||
          model.offset != with_fit.model.offset)
        continue;
      content = std::move(with_fit);
      return;
    } catch (const InputError&) {
      continue;  // the page says that it is lost
    }
  }
}

void read_applied(const Record& file, Content& content) {
  content.is_model_borrowed = !io::has_model(file);
  if (!content.is_model_borrowed) content.model = io::read_model(file);
  find_fit(content);
  if (!content.is_model_borrowed) return;
  if (!content.has_fit())
    throw InputError(fmt::format(
        "{}: holds no model, and the result that it was made with, {}, cannot be read; put that "
        "beside it, or run `orthant apply` again",
        content.path, content.own.text("result")));
  Reading& reading = content.model.reading;
  reading.inputs = attribute<std::vector<std::string>>(file.attributes("/"), "inputs")
                       .value_or(std::vector<std::string>());
  reading.join = content.own.text("join") == "channels" ? Join::channels : Join::samples;
  reading.sample_coordinates.clear();
}

}  // namespace

Facts::Facts(const Json& json) {
  if (!json.is_object()) return;
  for (const auto& [name, value] : json.items()) {
    if (value.is_boolean()) {
      numbers[name] = value.get<bool>() ? 1 : 0;
    } else if (value.is_number()) {
      numbers[name] = value;
    } else {
      std::vector<std::string>& list = texts[name];
      for (const Json& item : value)
        if (item.is_primitive())
          list.push_back(item.is_string() ? item.get<std::string>() : to_text(item));
    }
  }
}

std::string Content::name_of(Index source) const {
  const std::vector<std::string>& names = model.source_names;
  // Beside known columns, the others are named by their numbers.
  return source < std::ssize(names) && !names[source].empty() &&
                 names[source] != fmt::format("source {}", source)
             ? fmt::format("{}: {}", source, names[source])
             : fmt::format("Source {}", source);
}

Content read_content(const std::string& path) {
  io::require_file(path);
  const std::unique_ptr<const Record> file = io::is_hdf5(path) ? io::open_record(path) : nullptr;
  Content content{.path = path, .own = file ? Facts(file->attributes("/")) : Facts()};
  // The output of `rebuild` names a result too.
  if (!file || !content.own.has("format_version") || content.own.has("kept"))
    throw InputError(path +
                     ": not a result; name a file that `orthant fit` or `orthant apply` wrote");
  if (content.is_applied()) {
    read_applied(*file, content);
  } else {
    content.model = take_fit(path, content);
  }
  const Index channels = content.model.mixing.rows;
  std::optional<Coordinate>& coordinate = content.model.reading.channel_coordinate;
  if (!coordinate && !content.own.has("doubts")) coordinate = copied_coordinate(*file, channels);
  if (coordinate && !can_place(*coordinate, channels)) coordinate.reset();
  if (file->has("/input")) content.unit = Facts(file->attributes("/input")).text("units");
  content.panels = read_panels(*file, content.model, content.has_abundances());
  return content;
}

}  // namespace orthant::report
