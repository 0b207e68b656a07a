#pragma once

#include <orthant/result.hpp>
#include <string>
#include <vector>

#include "io/hdf5.hpp"

/// The result file's layout, which docs/results.md describes.
namespace orthant::io {

constexpr std::int64_t format_version = 1;

/// Marks a file as written by this program, from these inputs.
void write_origin(hid_t file, const std::vector<std::string>& inputs);
void write_result(hid_t file, const Result& result, const Options& options);

bool is_result(hid_t file);
/// Throws `InputError` if the file is no result, is damaged, or comes from a later format.
Model read_model(const std::string& path);

}  // namespace orthant::io
