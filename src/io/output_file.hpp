#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/boxes.hpp"
#include "samples/output.hpp"

namespace orthant::io {

struct Destination {
  std::string path;
  bool force = false;
};

/// A dataset with a row per sample, of which each rank writes its share.
struct SampleArray {
  std::string path;
  Shape sample_shape;
  Index width = 0;
  Precision precision = Precision::float32;
  /// Its sink takes the samples from here on that it has room for, and passes over the others.
  Index first_sample = 0;
  /// Where a row's values lie, if not along one last axis: the axes, ascending, and their lengths.
  std::vector<Index> row_axes;
  Shape row_shape;

  /// The part that holds some of the samples.
  Box box_of(Box samples) const;
  Shape shape() const { return box_of({sample_shape, sample_shape}).extent; }
};

/// A file that appears whole or not at all.
class OutputFile {
 public:
  /// Checks, before any work, that the file can be written and replaces none of `inputs`.
  /// Collective.
  OutputFile(const samples::Team& team, Destination destination, std::vector<std::string> inputs);

  /// As HDF5: the root creates `arrays` and calls `describe` for everything small. Then every rank
  /// calls `fill`, which makes no collective call, with a sink for each array. Collective.
  void write(const std::vector<SampleArray>& arrays, const std::function<void(hid_t)>& describe,
             const std::function<void(const std::vector<samples::Sink>&)>& fill) const;

  /// The root's bytes. Collective.
  void write(std::string_view bytes) const;

 private:
  void stage_and_publish(const std::function<void()>& stage) const;
  void require_replaceable() const;
  void create(const std::vector<SampleArray>& arrays,
              const std::function<void(hid_t)>& describe) const;
  void fill_arrays(const std::vector<SampleArray>& arrays,
                   const std::function<void(const std::vector<samples::Sink>&)>& fill) const;

  const samples::Team& team_;
  const parallel::Communicator& comm_;
  Destination destination_;
  std::vector<std::string> inputs_;
  std::string staging_path_;
  parallel::Stopwatch age_;
};

}  // namespace orthant::io
