#pragma once

#include <string>

#include "io/array_source.hpp"
#include "io/formats.hpp"

/// Reading a file's /truth. All of it is collective.
namespace orthant::pipeline {

constexpr const char* true_mixing = "/truth/mixing";
constexpr const char* true_sources = "/truth/sources";

bool holds(const parallel::Ranks& comm, const std::string& file, const std::string& path);
/// A dataset with the sources along its last axis.
io::ArraySource open_sources(const parallel::Ranks& comm, const io::Location& location);

/// /truth/mixing, rescaled for sources of unit variance if /truth/sources is there.
Table unit_variance_mixing(const samples::Team& team, const std::string& truth_file);

}  // namespace orthant::pipeline
