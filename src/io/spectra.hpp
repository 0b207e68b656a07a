#pragma once

#include <orthant/result.hpp>
#include <string>
#include <vector>

/// Tables of known spectra, as users have them, put on the data's channels.
namespace orthant::io {

struct DataChannels {
  const Reading& reading;
  Index count = 0;
  /// Those that are not fitted, ascending. They need no value.
  std::vector<Index> unwanted;
};

struct Spectra {
  /// channels x spectra
  Table table;
  /// One for each, or none.
  std::vector<std::string> names;
  /// What was done to the file's values, in words.
  std::vector<std::string> notes;
  /// How many were left out as they repeat another.
  Index repeats = 0;
};

void serialize(auto& archive, Spectra& spectra) {
  archive(spectra.table, spectra.names, spectra.notes, spectra.repeats);
}

/// Matches the table to the channels by position, by name, or else by order. Local. Throws
/// `InputError`.
/// @param usual The dataset to take unless `location` names one. A model's endmembers stand in for
/// its /mixing.
Spectra read_spectra(const std::string& location, const std::string& usual,
                     const DataChannels& data);

}  // namespace orthant::io
