#include "commands/truth.hpp"

#include <fmt/format.h>

#include <orthant/error.hpp>

#include "samples/survey.hpp"

namespace orthant::commands {

bool holds(const parallel::Communicator& comm, const std::string& file, const std::string& path) {
  return comm.on_root([&] { return io::exists(io::open_for_reading(file), path); });
}

io::DatasetSource open_sources(const parallel::Communicator& comm, const io::Location& location) {
  return comm.all_or_none([&] {
    return io::DatasetSource(location, std::vector<Index>{-1}, comm.rank(), comm.size());
  });
}

Table unit_variance_mixing(const samples::Team& team, const std::string& truth_file) {
  Table mixing = team.comm.on_root(
      [&] { return io::read_table(io::open_for_reading(truth_file), "/truth/mixing"); });
  if (!holds(team.comm, truth_file, "/truth/sources")) return mixing;
  const io::DatasetSource sources = open_sources(team.comm, {truth_file, "/truth/sources"});
  if (sources.channels() != mixing.columns)
    throw InputError(fmt::format("{}: has {} sources, and /truth/mixing has {} columns",
                                 sources.name(), sources.channels(), mixing.columns));
  const Vector deviation = samples::survey(team, sources, nullptr).deviation();
  return to_table(to_matrix(mixing) * deviation.asDiagonal());
}

}  // namespace orthant::commands
