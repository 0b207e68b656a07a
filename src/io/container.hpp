#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/record.hpp"
#include "io/array_source.hpp"
#include "io/formats.hpp"
#include "io/glimpse.hpp"

/// All that the library does with HDF5 files, without HDF5's header. In a build without it,
/// whatever needs such a file throws `InputError`.
namespace orthant::io {

/// See `dedicate_process`.
void start_hdf5();
bool is_hdf5(const std::string& path);

/// Does nothing else.
void require_hdf5(const std::string& place);

// Reading is local, locks no file, and throws `InputError`.
std::shared_ptr<Array> open_dataset(const Location& location);
std::unique_ptr<const Record> open_record(const std::string& path);
/// The file itself, and whatever others a dataset in it draws on; by default any dataset.
std::vector<std::string> files_behind(const std::string& file, const std::string& dataset = {});
Glimpse read_glimpse(const std::string& path, const Portion& portion);

/// The bytes of a small file, with a checksum on each dataset.
std::string image_of(const std::function<void(Record&)>& write);

/// A dataset with a row per sample, of which each rank writes its share.
struct SampleArray {
  std::string path;
  Shape sample_shape;
  Index width = 0;
  /// It takes the samples from here on that it has room for, and these of each one's outputs.
  Index first_sample = 0;
  Index first_column = 0;
  /// Where a row's values lie, if not along one last axis: the axes, ascending, and their lengths.
  std::vector<Index> row_axes;
  Shape row_shape;
  /// False for one value a sample that needs no axis of its own.
  bool has_row_axis = true;
};

/// What a file of results holds.
struct Contents {
  std::vector<SampleArray> arrays;
  Precision precision = Precision::float32;
  /// Writes everything small, on the root.
  std::function<void(Record&)> describe;
  /// The input whose labels to copy, if any, and the names of all the channels.
  const ArraySource* labelled = nullptr;
  std::vector<std::string> channel_names;
  /// Whether the arrays have the input's channels, and not sources.
  bool is_rebuilt = false;
  /// Sends this rank's samples to a sink, and makes no collective call.
  std::function<void(const samples::Team&, const samples::Sink&)> emit;
  /// If given, the root attributes that are known only after that. Collective.
  std::function<Json()> conclude;
};

/// Throws `InputError` if these ranks cannot write one file together.
void require_writable_by(const parallel::Ranks& comm);
/// Makes a new file with room for the arrays. Local. Throws `Error`.
void create_hdf5(const std::string& path, const Contents& contents);
/// Collective. Throws `Error`.
void fill_hdf5(const samples::Team& team, const std::string& path, const Contents& contents);
/// To the root of a file that was filled. Local. Throws `Error`.
void add_to_hdf5(const std::string& path, const Json& attributes);

}  // namespace orthant::io
