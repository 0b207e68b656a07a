#pragma once

#include <orthant/result.hpp>
#include <string>

#include "base/record.hpp"

/// The result file's layout, which docs/results.md describes.
namespace orthant::io {

constexpr Index format_version = 1;

/// Marks a file as written by this program, from an input that was read in this way.
void write_origin(Record& file, const Reading& reading);
/// Without its `reading`.
void write_model(Record& file, const Model& model);
void write_result(Record& file, const Result& result);

/// The summary's figures, notes and doubts, as the file's attributes have them.
Json figures_of(const Summary& summary);

/// The output of `apply` has one too; its `reading` is that of the data that it was applied to.
bool has_model(const Record& file);
Model read_model(const Record& file);
bool is_result(const Record& file);
/// Throws `InputError` if the file is no result, is damaged, or comes from a later format.
Result read_result(const std::string& path);

/// Throws `InputError` for a file from a later format.
void require_version(const std::string& path, double version, Index newest);

}  // namespace orthant::io
