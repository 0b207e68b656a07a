#pragma once

#include <string>

#include "io/dataset_source.hpp"

/// Reading a file's /truth. All of it is collective.
namespace orthant::commands {

bool holds(const parallel::Communicator& comm, const std::string& file, const std::string& path);
/// A dataset with the sources along its last axis.
io::DatasetSource open_sources(const parallel::Communicator& comm, const io::Location& location);

/// /truth/mixing, rescaled for sources of unit variance if /truth/sources is there.
Table unit_variance_mixing(const samples::Team& team, const std::string& truth_file);

}  // namespace orthant::commands
