#include "io/results/result_file.hpp"

#include <fmt/format.h>

#include <array>
#include <orthant/config.hpp>

#include "base/names.hpp"
#include "base/option_text.hpp"
#include "io/container.hpp"
#include "io/results/axes_file.hpp"
#include "methods/method.hpp"

namespace orthant::io {
namespace {

using Texts = std::vector<std::string>;

constexpr std::array counts{std::pair("samples", &Summary::samples),
                            std::pair("invalid_samples", &Summary::invalid_samples),
                            std::pair("masked_samples", &Summary::masked_samples),
                            std::pair("outliers", &Summary::outliers),
                            std::pair("saturated_samples", &Summary::saturated_samples),
                            std::pair("rank", &Summary::rank),
                            std::pair("iterations", &Summary::iterations)};
constexpr std::array measures{std::pair("objective", &Summary::objective),
                              std::pair("passes", &Summary::passes),
                              std::pair("seconds", &Summary::seconds)};
constexpr std::array series{std::pair(std::string_view("/history/"), &Summary::history),
                            std::pair(std::string_view("/selection/"), &Summary::selection)};
constexpr std::string_view doubted_group = "/doubted_sources/";
constexpr const char* weights_mark = "multiplies";
constexpr std::array channel_vectors{std::pair("/offset", &Model::offset),
                                     std::pair("/mean", &Model::mean),
                                     std::pair("/deviation", &Model::deviation)};

/// Takes an attribute out of a file's list, so that the method's own are left in the end.
template <class T>
std::optional<T> take(Json& attributes, const std::string& name) {
  std::optional<T> value = attribute<T>(attributes, name);
  attributes.erase(name);
  return value;
}

void write_restarts(Record& file, const Summary& summary) {
  const auto& [channels, k, ignored] = summary.restarts[0].mixing;
  const Index runs = std::ssize(summary.restarts);
  std::vector<double> mixing;
  Table angles{runs, k, {}};
  std::vector<double> objectives;
  std::vector<double> iterations;
  std::vector<std::uint8_t> converged;
  std::vector<std::string> terminations;
  for (const Restart& run : summary.restarts) {
    mixing.insert(mixing.end(), run.mixing.values.begin(), run.mixing.values.end());
    angles.values.insert(angles.values.end(), run.angles.begin(), run.angles.end());
    objectives.push_back(run.objective);
    iterations.push_back(static_cast<double>(run.iterations));
    terminations.push_back(to_name(run.termination));
    converged.push_back(run.termination == Termination::converged ? 1 : 0);
  }
  file.write("/stability", summary.stability);
  file.write_values("/restarts/mixing", value_type_of<double>, {runs, channels, k}, mixing.data());
  file.write("/restarts/angles", angles);
  file.write("/restarts/objective", objectives);
  file.write("/restarts/iterations", iterations);
  file.write("/restarts/converged", converged);
  file.add_attributes("/restarts", {{"termination", terminations}});
}

void read_restarts(const Record& file, const Model& model, Summary& summary) {
  const Index k = model.mixing.columns;
  const Table angles = file.read("/restarts/angles");
  const Index runs = angles.rows;
  const auto part = [&](const char* path) { return file.read_finite(path, runs, 1).values; };
  const std::vector<double> iterations = part("/restarts/iterations");
  const std::vector<double> converged = part("/restarts/converged");
  const std::vector<double> objectives = file.read("/restarts/objective").values;
  const std::shared_ptr<Array> mixing = open_dataset({file.name(), "/restarts/mixing"});
  if (angles.columns != k || std::ssize(objectives) != runs ||
      mixing->info().type != value_type_of<double> ||
      mixing->info().shape != Shape{runs, model.mixing.rows, k})
    throw InputError(file.name() + ":/restarts: does not go with /mixing; the result is damaged");
  Texts terminations =
      attribute<Texts>(file.attributes("/restarts"), "termination").value_or(Texts());
  terminations.resize(runs);
  summary.stability = file.read_finite("/stability", k, 1).values;
  for (Index i = 0; i < runs; ++i) {
    Restart run{
        model.mixing,
        {&angles.values[i * k], &angles.values[i * k] + k},
        named<Termination>(terminations[i])
            .value_or(converged[i] != 0 ? Termination::converged : Termination::iteration_limit),
        objectives[i],
        static_cast<Index>(iterations[i])};
    mixing->read({{i, 0, 0}, {1, model.mixing.rows, k}}, run.mixing.values.data());
    summary.restarts.push_back(std::move(run));
  }
}

void write_verdict(Record& file, Index k, const Summary& summary) {
  if (!summary.ambiguity.empty()) file.write("/ambiguity", summary.ambiguity);
  for (const auto& [kind, sources] : summary.doubted_sources) {
    std::vector<std::uint8_t> flags(k);
    for (const Index source : sources) flags.at(source) = 1;
    file.write(std::string(doubted_group) + kind, flags);
  }
}

void read_verdict(const Record& file, const Entry& entry, Index k, Summary& summary) {
  // In another shape it is a label that was copied from the input.
  if (entry.path == "/ambiguity" && entry.is_numeric && entry.shape == Shape{k})
    summary.ambiguity = file.read(entry.path).values;
  if (!entry.path.starts_with(doubted_group)) return;
  const Table flags = file.read_finite(entry.path, k, 1);
  std::vector<Index>& sources = summary.doubted_sources[entry.path.substr(doubted_group.size())];
  for (Index i = 0; i < k; ++i)
    if (flags.values[i] != 0) sources.push_back(i);
}

Reading read_reading(const Record& file, Json& attributes, Index channels) {
  const auto texts = [&](const char* name) {
    return take<Texts>(attributes, name).value_or(Texts());
  };
  Reading reading{
      texts("inputs"),
      texts("masks"),
      texts("fit_masks"),
      named<Join>(take<std::string>(attributes, "join").value_or("")).value_or(Join::samples),
      parse_axes(take<std::string>(attributes, "channel_axis").value_or("not given")),
      take<double>(attributes, "fill_value"),
      file.read_texts("/channel_names")};
  reading.invert_masks = take<Index>(attributes, "invert_masks") == 1;
  reading.invert_fit_masks = take<Index>(attributes, "invert_fit_masks") == 1;
  read_axes(file, channels, reading);
  return reading;
}

Model take_model(const Record& file, Json& attributes) {
  require_version(file.name(), take<double>(attributes, "format_version").value_or(0),
                  format_version);
  const std::string name = take<std::string>(attributes, "method").value_or("");
  const std::optional<Method> method = named<Method>(name);
  if (!method)
    throw InputError(
        fmt::format("{}: is from the method \"{}\", which this program lacks; use a newer orthant",
                    file.name(), name));
  const auto [d, k, ignored] = file.read("/mixing");
  Model model{.mixing = file.read_finite("/mixing", d, k),
              .unmixing = file.read_finite("/unmixing", k, d),
              .method = *method,
              .reading = read_reading(file, attributes, d),
              .file = file.name(),
              .protected_files = files_behind(file.name())};
  for (const auto& [path, member] : channel_vectors)
    model.*member = file.read_finite(path, d, 1).values;
  for (const double flag : file.read_finite("/channels_used", d, 1).values)
    model.channels_used.push_back(flag != 0 ? 1 : 0);
  methods::definition_of(*method).restore(file, model);
  // Version 0.1.0 wrote none of these, but may have copied a label of the input under such a name.
  for (const Entry& entry : file.entries()) {
    if (entry.path == "/endmembers" && entry.shape == Shape{d, k})
      model.endmembers = file.read_finite(entry.path, d, k);
    if (entry.path == "/channel_weights" && file.attributes(entry.path).contains(weights_mark))
      model.channel_weights = file.read_finite(entry.path, d, 1).values;
    if (entry.path == "/source_names" && entry.shape == Shape{k})
      model.source_names = file.read_texts(entry.path);
  }
  return model;
}

Summary read_summary(const Record& file, Json& attributes, const Model& model) {
  Summary summary{
      .termination = named<Termination>(take<std::string>(attributes, "termination").value_or(""))
                         .value_or(Termination::converged),
      .notes = take<Texts>(attributes, "notes").value_or(Texts()),
      .doubts = take<Texts>(attributes, "doubts")
                    .value_or(Texts{"the result is unchecked, as the version that wrote it "
                                    "recorded no doubts; fit it again"}),
      .options = take<std::string>(attributes, "options").value_or("")};
  for (const auto& [name, member] : counts)
    summary.*member = take<Index>(attributes, name).value_or(0);
  for (const auto& [name, member] : measures)
    summary.*member = take<double>(attributes, name).value_or(0);
  for (const char* derived : {"converged", "optimizer", "seed", "version"})
    attributes.erase(derived);
  for (const auto& [name, value] : attributes.items()) {
    if (value.is_number()) summary.figures[name] = value;
    if (value.is_string()) summary.choices[name] = value;
  }
  for (const Entry& entry : file.entries()) {
    if (entry.path == "/eigenvalues") summary.eigenvalues = file.read(entry.path).values;
    if (entry.path == "/restarts/angles") read_restarts(file, model, summary);
    read_verdict(file, entry, model.mixing.columns, summary);
    for (const auto& [group, member] : series)
      if (entry.path.starts_with(group))
        (summary.*member)[entry.path.substr(group.size())] = file.read(entry.path).values;
  }
  return summary;
}

}  // namespace

void write_origin(Record& file, const Reading& reading) {
  Json origin{
      {"format_version", format_version}, {"version", ORTHANT_VERSION}, {"inputs", reading.inputs}};
  if (!reading.inputs.empty()) origin["join"] = to_name(reading.join);
  if (reading.fill_value) origin["fill_value"] = *reading.fill_value;
  if (reading.channel_axes) origin["channel_axis"] = axes_text(*reading.channel_axes);
  if (!reading.masks.empty()) origin["masks"] = reading.masks;
  if (!reading.fit_masks.empty()) origin["fit_masks"] = reading.fit_masks;
  if (reading.invert_masks) origin["invert_masks"] = true;
  if (reading.invert_fit_masks) origin["invert_fit_masks"] = true;
  file.add_attributes("/", origin);
  write_axes(file, reading);
}

Json figures_of(const Summary& summary) {
  Json json{{"converged", summary.termination == Termination::converged},
            {"termination", to_name(summary.termination)}};
  for (const auto& [name, member] : counts) json[name] = summary.*member;
  for (const auto& [name, member] : measures) json[name] = summary.*member;
  json.update(Json(summary.figures));
  json.update(Json(summary.choices));
  json["notes"] = Json::array();
  for (const std::string& note : summary.notes) json["notes"].push_back(respell(note));
  json["doubts"] = Json::array();
  for (const std::string& doubt : summary.doubts) json["doubts"].push_back(respell(doubt));
  return json;
}

void write_model(Record& file, const Model& model) {
  file.add_attributes("/", {{"method", to_name(methods::method_of(model))}});
  file.write("/mixing", model.mixing);
  file.write("/unmixing", model.unmixing);
  for (const auto& [path, member] : channel_vectors) file.write(path, model.*member);
  file.write("/channels_used", model.channels_used);
  methods::definition_of(model).store(model, file);
  if (model.endmembers.rows > 0) file.write("/endmembers", model.endmembers);
  if (!model.source_names.empty()) file.write_texts("/source_names", model.source_names);
  if (model.channel_weights.empty()) return;
  file.write("/channel_weights", model.channel_weights);
  file.add_attributes("/channel_weights", {{weights_mark, "each channel's misfit"}});
}

void write_result(Record& file, const Result& result) {
  const auto& [model, summary] = result;
  write_origin(file, model.reading);
  write_model(file, model);
  file.write("/eigenvalues", summary.eigenvalues);
  for (const auto& [group, member] : series)
    for (const auto& [name, values] : summary.*member)
      file.write(std::string(group) + name, values);
  if (!summary.restarts.empty()) write_restarts(file, summary);
  write_verdict(file, model.mixing.columns, summary);

  Json attributes{{"options", summary.options}};
  const Json options = Json::parse(summary.options, nullptr, false);
  for (const char* name : {"optimizer", "seed"})
    if (options.contains(name)) attributes[name] = options[name];
  attributes.update(figures_of(summary));
  file.add_attributes("/", attributes);
}

bool has_model(const Record& file) {
  return file.attributes("/").contains("format_version") && file.has("/mixing");
}

bool is_result(const Record& file) {
  return has_model(file) && !file.attributes("/").contains("result");
}

Model read_model(const Record& file) {
  Json attributes = file.attributes("/");
  return take_model(file, attributes);
}

void require_version(const std::string& path, double version, Index newest) {
  if (version > static_cast<double>(newest))
    throw InputError(fmt::format(
        "{}: has format version {}, and this program reads up to {}; use a newer orthant", path,
        version, newest));
}

Result read_result(const std::string& path) {
  require_file(path);
  const std::unique_ptr<const Record> file = is_hdf5(path) ? open_record(path) : nullptr;
  if (!file || !is_result(*file))
    throw InputError(path + ": not a result; first name a file that `orthant fit` wrote");
  Json attributes = file->attributes("/");
  Model model = take_model(*file, attributes);
  Summary summary = read_summary(*file, attributes, model);
  return {std::move(model), std::move(summary)};
}

}  // namespace orthant::io
