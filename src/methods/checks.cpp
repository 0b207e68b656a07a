// The checks that involve several options, a method or the data's shape.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/names.hpp"
#include "base/options.hpp"
#include "methods/method.hpp"

namespace orthant::methods {
namespace {

void refuse_foreign_options(const Job& job) {
  const Options& options = job.options;
  const std::vector<Optimizer> allowed = definition_of(options.method).facts().optimizers;
  if (std::ranges::count(allowed, options.optimizer) == 0)
    throw InputError(fmt::format("`optimizer` {}: `method` {} has {}; choose one of those",
                                 to_name(options.optimizer), to_name(options.method),
                                 fmt::join(to_names(allowed), ", ")));
  for (const OptionRow& row : option_rows()) {
    const std::vector<Method> takers = takers_of(row.name);
    if (!takers.empty() && std::ranges::count(takers, options.method) == 0 && row.is_set(job))
      throw InputError(fmt::format("`{}` needs `method` {}; choose that, or drop it", row.name,
                                   fmt::join(to_names(takers), " or ")));
  }
}

}  // namespace

std::vector<Method> takers_of(const std::string& option) {
  static const std::map<std::string, std::vector<Method>> takers = [] {
    std::map<std::string, std::vector<Method>> all;
    for (const auto& [name, method] : names(Method{}))
      for (const std::string& own : definition_of(method).facts().own_options)
        all[own].push_back(method);
    return all;
  }();
  return takers.contains(option) ? takers.at(option) : std::vector<Method>();
}

void check_options(const Job& job) {
  check_values(job);
  refuse_foreign_options(job);
  const Options& options = job.options;
  const Definition& method = definition_of(options.method);
  if (options.standardize && options.photon_weights)
    throw InputError("`standardize` and `photon_weights` both scale the channels; choose one");
  if (options.initial_mixing && options.init != Init::automatic)
    throw InputError("`init` and `initial_mixing` both name a start; set only one");
  if (options.initial_mixing && options.sources &&
      *options.sources != options.initial_mixing->columns)
    throw InputError(
        fmt::format("`initial_mixing` has {} sources, and `sources` asks for {}; make them agree",
                    options.initial_mixing->columns, *options.sources));
  method.check(options);
  if (const auto count = method.needs(options).most_sources; count && options.variance_share)
    throw InputError(fmt::format(
        "`variance_share` cannot choose the count, as other options set it to {}; drop it",
        *count));
  if (job.output.model_only && (job.output.variances || job.output.abundances))
    throw InputError(
        fmt::format("`{}` go beside the sources, which `model_only` leaves out; drop one",
                    job.output.variances ? "variances" : "abundances"));
  const Index known = options.fixed_columns ? options.fixed_columns->columns : 0;
  if (!options.column_names.empty() && std::ssize(options.column_names) != known)
    throw InputError("`fixed_columns`: give a name for each column, or none");
  if (known > options.sources.value_or(known))
    throw InputError(
        fmt::format("`fixed_columns` has {} columns; raise `sources` to at least that", known));
  if (options.offset && options.offset->columns != 1)
    throw InputError("`offset`: give one number, or a single column with a row per channel");
}

void check_against_shape(const samples::Source& source, const Options& options) {
  const Index d = source.channels();
  const prepare::Needs needs = definition_of(options.method).needs(options);
  if (options.fixed_columns && options.fixed_columns->rows == d &&
      options.fixed_columns->columns > d && !needs.allows_more_sources_than_channels)
    throw InputError(fmt::format(
        "{}: its {} channels cannot tell the {} spectra of `fixed_columns` apart; give fewer",
        source.name(), d, options.fixed_columns->columns));
  if (!needs.allows_more_sources_than_channels && options.sources.value_or(1) > d)
    throw InputError(
        fmt::format("{}: `sources` {} is above the rank: there are {} channels; lower it",
                    source.name(), *options.sources, d));
  for (const OptionRow& row : option_rows()) {
    if (row.matrix == nullptr || !(options.*row.matrix)) continue;
    const Table& matrix = *(options.*row.matrix);
    const bool serves_all_channels = row.may_be_scalar && matrix.values.size() == 1;
    if (matrix.rows != d && !serves_all_channels)
      throw InputError(fmt::format(
          "{}: has {} channels, and the matrix of `{}` has {} rows; give it a row per channel",
          source.name(), d, row.name, matrix.rows));
  }
}

void require_part(bool is_sound, const char* part) {
  if (!is_sound)
    throw InputError(fmt::format(
        "the model's {}: of the wrong size, or out of range; use a model that was fitted or loaded",
        part));
}

bool is_matrix(const Table& table, Index rows, Index columns) {
  return table.rows == rows && table.columns == columns && std::min(rows, columns) > 0 &&
         std::ssize(table.values) == rows * columns && to_vector(table.values).allFinite();
}

void check_model(const Model& model) {
  const Index d = model.mixing.rows;
  const Index k = model.mixing.columns;
  require_part(is_matrix(model.mixing, d, k), "mixing");
  require_part(is_matrix(model.unmixing, k, d), "unmixing");
  require_part(
      model.whitening.values.empty() || is_matrix(model.whitening, model.whitening.rows, d),
      "whitening");
  require_part(is_matrix({d, 1, model.offset}, d, 1), "offset");
  require_part(model.level_keys.empty() || is_matrix(model.levels, std::ssize(model.level_keys), d),
               "levels");
  require_part(is_matrix({d, 1, model.mean}, d, 1), "mean");
  require_part(is_matrix({d, 1, model.deviation}, d, 1), "deviation");
  require_part(std::ssize(model.channels_used) == d, "channels_used");
  for (const Index j : indices_of(model.channels_used))
    require_part(model.deviation[j] > 0, "deviation");
  require_part(model.channel_weights.empty() || is_matrix({d, 1, model.channel_weights}, d, 1),
               "channel_weights");
  require_part(model.endmembers.rows == 0 ||
                   (is_matrix(model.endmembers, d, k) && !model.channel_weights.empty()),
               "endmembers");
  require_part(model.source_names.empty() || std::ssize(model.source_names) == k, "source_names");
  definition_of(model).check_parts(model);
}

}  // namespace orthant::methods
