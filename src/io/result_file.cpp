#include "io/result_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <orthant/error.hpp>

#include "io/formats.hpp"
#include "io/json.hpp"
#include "names.hpp"

namespace orthant::io {
namespace {

constexpr std::array component_parts{std::pair("/priors/weights", &SourcePrior::weights),
                                     std::pair("/priors/means", &SourcePrior::means),
                                     std::pair("/priors/variances", &SourcePrior::variances)};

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

void write_noisy(hid_t file, const NoisyModel& noisy) {
  const Table& noise = noisy.noise_covariance;
  if (noise.columns == 1) {
    write_dataset(file, "/noise_covariance", noise.values);
  } else {
    write_dataset(file, "/noise_covariance", noise);
  }
  const Index k = std::ssize(noisy.priors);
  Index widest = 1;
  std::vector<std::string> kinds;
  std::vector<double> scales;
  std::vector<double> precisions;
  for (const SourcePrior& prior : noisy.priors) {
    widest = std::max(widest, std::ssize(prior.weights));
    kinds.push_back(prior.name);
    scales.push_back(prior.scale);
    precisions.push_back(prior.precision);
  }
  for (const auto& [path, member] : component_parts) {
    Table table{k, widest, std::vector<double>(k * widest)};
    for (Index i = 0; i < k; ++i)
      std::copy((noisy.priors[i].*member).begin(), (noisy.priors[i].*member).end(),
                &table.values[i * widest]);
    write_dataset(file, path, table);
  }
  write_dataset(file, "/priors/scales", scales);
  write_dataset(file, "/priors/site_precisions", precisions);
  write_attribute(Handle(H5Gopen2(file, "/priors", H5P_DEFAULT)), "names", kinds);
  write_attribute(file, "e_step", to_name(noisy.e_step));
}

void write_restarts(hid_t file, const Summary& summary) {
  const auto& [channels, k, ignored] = summary.restarts[0].mixing;
  const Index runs = std::ssize(summary.restarts);
  std::vector<double> mixing;
  Table angles{runs, k, {}};
  std::vector<double> objectives;
  std::vector<double> iterations;
  std::vector<std::uint8_t> converged;
  for (const Restart& run : summary.restarts) {
    mixing.insert(mixing.end(), run.mixing.values.begin(), run.mixing.values.end());
    angles.values.insert(angles.values.end(), run.angles.begin(), run.angles.end());
    objectives.push_back(run.objective);
    iterations.push_back(static_cast<double>(run.iterations));
    converged.push_back(run.termination == Termination::converged ? 1 : 0);
  }
  write_dataset(file, "/stability", summary.stability);
  write_dataset(file, "/restarts/mixing", mixing, {runs, channels, k});
  write_dataset(file, "/restarts/angles", angles);
  write_dataset(file, "/restarts/objective", objectives);
  write_dataset(file, "/restarts/iterations", iterations);
  write_dataset(file, "/restarts/converged", converged);
}

NoisyModel read_noisy(hid_t file, const std::string& path, Index d, Index k) {
  const Index noise_columns = read_table(file, "/noise_covariance").columns == 1 ? 1 : d;
  const Table scales = read_part(file, path, "/priors/scales", k, 1);
  const Table precisions = read_part(file, path, "/priors/site_precisions", k, 1);
  const auto kinds = read_texts(Handle(H5Gopen2(file, "/priors", H5P_DEFAULT)), "names");
  const auto e_step = named<EStep>(read_text(file, "e_step").value_or(""));
  if (!e_step || std::ssize(kinds) != k)
    throw InputError(path + ": the priors' names or the E-step are missing; the result is damaged");
  NoisyModel noisy{read_part(file, path, "/noise_covariance", d, noise_columns), {}, *e_step};
  for (Index i = 0; i < k; ++i)
    noisy.priors.push_back(
        {.name = kinds[i], .scale = scales(i, 0), .precision = precisions(i, 0)});
  const Table weights = read_table(file, "/priors/weights");
  for (const auto& [name, member] : component_parts) {
    const Table table = read_part(file, path, name, k, weights.columns);
    for (Index i = 0; i < k; ++i)
      for (Index c = 0; c < table.columns && weights(i, c) > 0; ++c)
        (noisy.priors[i].*member).push_back(table(i, c));
  }
  return noisy;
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
  if (model.noisy) {
    write_noisy(file, *model.noisy);
  } else {
    write_dataset(file, "/whitening", model.whitening);
  }
  write_dataset(file, "/offset", model.offset);
  write_dataset(file, "/mean", model.mean);
  write_dataset(file, "/deviation", model.deviation);
  write_dataset(file, "/channels_used", model.channels_used);
  write_dataset(file, "/eigenvalues", summary.eigenvalues);
  for (const auto& [name, values] : summary.history)
    write_dataset(file, "/history/" + name, values);
  for (const auto& [name, values] : summary.selection)
    write_dataset(file, "/selection/" + name, values);
  if (!summary.restarts.empty()) write_restarts(file, summary);

  write_attribute(file, "method", to_name(options.method));
  write_attribute(file, "optimizer", to_name(options.optimizer));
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
  const Handle file = open_input_file(path);
  if (!is_result(file))
    throw InputError(path + ": not a result; first name a file that `orthant fit` wrote");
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
  const bool is_noisy = read_text(file, "method") == to_name(Method::noisy);
  const std::vector<double> used = part("/channels_used", d, 1).values;
  return {part("/mixing", d, k),
          part("/unmixing", k, d),
          is_noisy ? Table() : part("/whitening", read_table(file, "/whitening").rows, d),
          part("/offset", d, 1).values,
          part("/mean", d, 1).values,
          part("/deviation", d, 1).values,
          {used.begin(), used.end()},
          is_noisy ? std::optional(read_noisy(file, path, d, k)) : std::nullopt};
}

}  // namespace orthant::io
