#pragma once

#include "io/dataset_source.hpp"
#include "io/output_file.hpp"

namespace orthant::io {

/// Copies what labels an input's axes: its dimension scales, and the vectors beside it that are as
/// long as an axis, such as channel names and wavelengths. They keep their names, unless those are
/// taken. The input's own attributes go to /input, and /sources gets the sample axes' names.
void copy_labels(const DatasetSource& input, hid_t file);
/// The same for arrays that have the input's shape.
void copy_labels_to_rebuilt(const DatasetSource& input, const std::vector<SampleArray>& arrays,
                            hid_t file);

/// From a text dataset beside the input that has an entry per channel; empty if there is none.
std::vector<std::string> channel_names(const DatasetSource& input);

/// Channels are matched by position. Throws `InputError` if a name shows that to be wrong.
void require_same_order(const std::vector<std::string>& wanted, const std::string& wanted_place,
                        const std::vector<std::string>& found, const std::string& found_place);

}  // namespace orthant::io
