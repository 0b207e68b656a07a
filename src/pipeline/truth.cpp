#include "pipeline/truth.hpp"

#include <fmt/format.h>

#include <orthant/error.hpp>

#include "io/container.hpp"
#include "prepare/survey.hpp"

namespace orthant::pipeline {

bool holds(const parallel::Ranks& comm, const std::string& file, const std::string& path) {
  return comm.on_root([&] { return io::open_record(file)->has(path); });
}

io::ArraySource open_sources(const parallel::Ranks& comm, const io::Location& location) {
  return comm.all_or_none([&] {
    return io::ArraySource(io::open_array(location), {std::vector<Index>{-1}}, comm.rank(),
                           comm.size());
  });
}

Table unit_variance_mixing(const samples::Team& team, const std::string& truth_file) {
  Table mixing = team.comm.on_root([&] { return io::open_record(truth_file)->read(true_mixing); });
  if (!holds(team.comm, truth_file, true_sources)) return mixing;
  const io::ArraySource sources = open_sources(team.comm, {truth_file, true_sources});
  if (sources.channels() != mixing.columns)
    throw InputError(fmt::format("{}: has {} sources, and /truth/mixing has {} columns",
                                 sources.name(), sources.channels(), mixing.columns));
  const Vector deviation = prepare::survey(team, sources, nullptr).deviation();
  return to_table(to_matrix(mixing) * deviation.asDiagonal());
}

}  // namespace orthant::pipeline
