#include "pipeline/context.hpp"

#include <fmt/format.h>

#include "base/options.hpp"
#include "base/result_fields.hpp"
#include "io/container.hpp"
#include "methods/method.hpp"
#include "pipeline/truth.hpp"

namespace orthant::pipeline {
namespace {

const Options& checked_options(const parallel::Ranks& comm, const Job& job) {
  comm.fail_together([&] { check_values(job); });
  return job.options;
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
      add(io::files_behind(location.file,
                           location.dataset.value_or(option_row(name).usual_dataset)));
      if (option_row(name).matrix == &Options::true_mixing)
        add(io::files_behind(location.file, true_sources));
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

void complete_options(Context& context, bool may_read_samples) {
  Options& options = context.job.options;
  for (const auto& entry : options.matrix_files) {
    const OptionRow& row = option_row(entry.first);
    if (row.matrix == nullptr || options.*row.matrix)
      throw InputError(
          fmt::format("`{}`: is no matrix, or is given twice; name no file for it", row.name));
    options.*row.matrix = row.matrix == &Options::true_mixing && may_read_samples
                              ? unit_variance_mixing(context.team, entry.second)
                              : context.comm.on_root([&] {
                                  return io::read_matrix(entry.second, row.usual_dataset);
                                });
  }
  context.comm.fail_together([&] { methods::check_options(context.job); });
}

}  // namespace orthant::pipeline
