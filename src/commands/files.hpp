#pragma once

#include "commands/commands.hpp"
#include "kernels/requests.hpp"

/// What the jobs share in reading inputs and writing sources.
namespace orthant::commands {

/// Collective.
io::Input open_input(const parallel::Communicator& comm, const io::InputSpec& spec);

/// Reads FILE:/dataset, the file's `usual` dataset, or the array of a file that is not HDF5.
/// Collective.
Table read_small(const parallel::Communicator& comm, const std::string& text,
                 const std::string& usual);

/// Reads the matrices that options name, and checks the options. Returns every file that is read.
/// Collective.
std::vector<std::string> complete_options(const parallel::Communicator& comm, FitJob& job);

/// Records how the input was read, for `ModelAndInput` to repeat.
void describe_input(hid_t file, const io::Input& input, const io::InputSpec& spec);

/// A fitted model, and data to use it on, read as that of the fit was.
struct ModelAndInput {
  Model model;
  io::InputSpec spec;
  io::Input input;
  /// All that are read.
  std::vector<std::string> files;
  /// On the root.
  std::vector<std::string> notes;

  /// Collective.
  ModelAndInput(const parallel::Communicator& comm, const std::string& result_file,
                const io::InputSpec& given);
};

/// /sources, and /source_variance if wanted.
class SourceArrays {
 public:
  SourceArrays(const io::Input& input, kernels::Readout& readout, bool with_variances,
               Precision precision);

  const std::vector<io::SampleArray>& arrays() const { return arrays_; }
  /// Deals a row's equal parts out to the arrays.
  samples::Sink sink(const std::vector<samples::Sink>& sinks) const;

 private:
  Index width_;
  std::vector<io::SampleArray> arrays_;
};

}  // namespace orthant::commands
