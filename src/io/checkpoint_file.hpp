#pragma once

#include <string>

#include "pipeline/checkpoint.hpp"

/// The checkpoint file's layout, which docs/results.md describes. Local.
namespace orthant::io {

constexpr std::int64_t checkpoint_version = 1;

/// Where a checkpoint is written before it takes its own name.
std::string draft_of(const std::string& path);
bool is_checkpoint(const std::string& path);
/// Throws `InputError` if the file is no checkpoint, is damaged, or comes from a later format.
pipeline::Checkpoint read_checkpoint(const std::string& path);
/// Replaces the file in one step, or throws `Error` and leaves it as it was.
void write_checkpoint(const std::string& path, const pipeline::Checkpoint& checkpoint);
/// With whatever a killed writer left of the next one.
void remove_checkpoint(const std::string& path);

}  // namespace orthant::io
