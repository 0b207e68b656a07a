#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/hdf5/catalog.hpp"

/// What the formats built on HDF5 mean by their names and attributes.
namespace orthant::io {

/// The path of a name in the dataset's group.
std::string beside(hid_t dataset, const std::string& name);

/// The dataset that a format's layout marks as the main one, among those of two or more axes.
std::optional<std::string> conventional_dataset(hid_t file, const std::vector<Entry>& candidates);

/// Fills in the channel axes that a format's layout marks, and how its values are packed.
void read_conventions(hid_t dataset, ArrayInfo& info);

}  // namespace orthant::io
