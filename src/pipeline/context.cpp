#include "pipeline/context.hpp"

#include <fmt/format.h>

#include "base/options.hpp"
#include "base/result_fields.hpp"
#include "io/container.hpp"
#include "io/spectra.hpp"
#include "methods/method.hpp"
#include "pipeline/truth.hpp"

namespace orthant::pipeline {
namespace {

const Options& checked_options(const parallel::Ranks& comm, const Job& job) {
  comm.fail_together([&] { check_values(job); });
  return job.options;
}

bool holds_spectra(const OptionRow& row) {
  return row.matrix == &Options::fixed_columns || row.matrix == &Options::offset;
}

Table spectra_for(Context& context, const OptionRow& row, const std::string& location,
                  const io::DataChannels& data) {
  io::Spectra spectra =
      context.comm.on_root([&] { return io::read_spectra(location, row.usual_dataset, data); });
  std::ranges::copy(spectra.notes, std::back_inserter(context.notes));
  Options& options = context.job.options;
  if (row.matrix == &Options::fixed_columns) {
    if (options.column_names.empty()) options.column_names = std::move(spectra.names);
    if (options.sources == spectra.table.columns + spectra.repeats)
      options.sources = spectra.table.columns;
  } else if (spectra.table.columns > 1) {
    throw InputError(
        fmt::format("{}: has {} columns of values, and `{}` takes one; name a table with one, and "
                    "its wavelengths under a header",
                    location, spectra.table.columns, row.name));
  }
  return std::move(spectra.table);
}

}  // namespace

Context::Context(const Communicator& communicator, Job given)
    : job(std::move(given)),
      comm(communicator),
      team(samples::make_team(comm, checked_options(comm, job))) {}

io::ReadFiles Context::read_files(const io::ReadFiles& others) const {
  if (!comm.is_root() && !job.input.is_spread) return {};
  return [this, others] {
    std::vector<std::string> all = others ? others() : std::vector<std::string>();
    const auto add = [&](const std::vector<std::string>& files) {
      all.insert(all.end(), files.begin(), files.end());
    };
    add(job.output.protected_files);
    for (const auto& [name, text] : job.options.matrix_files) {
      const io::Location location = io::Location::parse(text);
      const OptionRow& row = option_row(name);
      // Spectra draw on the names and positions beside them too.
      add(io::files_behind(location.file,
                           holds_spectra(row) ? "" : location.dataset.value_or(row.usual_dataset)));
      if (row.matrix == &Options::true_mixing) add(io::files_behind(location.file, true_sources));
    }
    return all;
  };
}

Timing Context::timing() const {
  Timing result{.ranks = comm.size(), .threads = team.threads};
  for (std::size_t i = 0; i < activity_names.size(); ++i) {
    result.parts.push_back({activity_names[i], comm.seconds_on(static_cast<Activity>(i))});
    result.seconds += result.parts.back().seconds;
  }
  // Communication and the root's own work are uneven by nature.
  for (const Activity shared : {Activity::read, Activity::passes, Activity::write}) {
    Timing::Part& part = result.parts[static_cast<int>(shared)];
    const std::vector<Index> microseconds =
        comm.all_gather(static_cast<Index>(part.seconds * 1e6) + 1);
    part.imbalance = static_cast<double>(std::ranges::max(microseconds) * comm.size()) /
                         static_cast<double>(boundaries(microseconds).back()) -
                     1;
  }
  result.collectives = comm.collectives();
  comm.broadcast(result);
  return result;
}

void complete_options(Context& context, const samples::Source& source, const Reading& reading,
                      bool may_read_samples) {
  Options& options = context.job.options;
  for (const auto& entry : options.matrix_files) {
    const OptionRow& row = option_row(entry.first);
    if (row.matrix == nullptr || options.*row.matrix)
      throw InputError(
          fmt::format("`{}`: is no matrix, or is given twice; name no file for it", row.name));
    if (holds_spectra(row)) {
      options.*row.matrix = spectra_for(context, row, entry.second,
                                        {reading, source.channels(), source.unwanted_channels()});
    } else if (row.matrix == &Options::true_mixing && may_read_samples) {
      options.*row.matrix = unit_variance_mixing(context.team, entry.second);
    } else {
      options.*row.matrix =
          context.comm.on_root([&] { return io::read_matrix(entry.second, row.usual_dataset); });
    }
  }
  context.comm.fail_together([&] { methods::check_options(context.job); });
}

}  // namespace orthant::pipeline
