#pragma once

#include <optional>
#include <orthant/options.hpp>
#include <orthant/result.hpp>
#include <string>
#include <vector>

#include "io/input.hpp"
#include "io/output_file.hpp"
#include "parallel/communicator.hpp"
#include "simulate/mixture.hpp"

/// The program's jobs, from files to files. All are collective.
namespace orthant::commands {

struct FitJob {
  io::InputSpec input;
  io::Destination output;
  Options options;
  std::optional<std::string> truth_file;
  std::optional<std::string> init_file;
  /// FILE:/dataset, for the options of those names.
  std::optional<std::string> fixed_columns;
  std::optional<std::string> noise_covariance;
  bool write_sources = true;
  bool write_variances = false;
  /// By default the output's name and ".ckpt".
  std::optional<std::string> checkpoint;
  std::optional<double> checkpoint_interval;
  std::optional<double> time_limit;
};

/// On one `parallel::Activity`, in this run.
struct TimeSpent {
  std::string activity;
  double seconds = 0;  ///< Of this rank.
  /// By what share the slowest rank exceeds the mean.
  double imbalance = 0;
};

struct FitOutcome {
  Result result;
  int threads = 1;
  std::vector<TimeSpent> times;
  Index collectives = 0;
};
/// Throws `Stopped` once the checkpoint is written.
FitOutcome fit(const parallel::Communicator& comm, FitJob job);

/// What a fit would need, from the input's shape alone.
struct Plan {
  /// Sizes are bytes per rank.
  struct Layout {
    Index ranks = 0;
    Index samples = 0;
    double memory_to_hold = 0;
    double memory_to_stream = 0;
    double scratch_to_stream = 0;
    /// With `memory_bytes`, and the scratch space that is free here.
    bool holds = false;
    bool runs = false;
  };

  std::string input;
  Index samples = 0;
  Index channels = 0;
  Index block_samples = 0;
  Index blocks = 0;
  int threads = 1;
  double memory_bytes = 0;
  /// At most, unless the number of sources is given.
  double output_bytes = 0;
  /// For these ranks, and for more; on the root.
  std::vector<Layout> layouts;
};
Plan plan(const parallel::Communicator& comm, FitJob job);

struct ApplyJob {
  std::string result_file;
  io::InputSpec input;
  io::Destination output;
  /// Only its resources count.
  Options options;
  bool write_variances = false;
};
/// What `apply` or `rebuild` did, for the root.
struct Account {
  std::vector<std::string> notes;
  std::string written;
  /// Per sample, from applying a noisy model.
  std::optional<double> log_likelihood;
};
Account apply(const parallel::Communicator& comm, const ApplyJob& job);

struct RebuildJob {
  std::string result_file;
  io::InputSpec input;
  io::Destination output;
  /// Only its resources count.
  Options options;
  /// By default the input's.
  std::optional<Precision> precision;
  io::Ranges sources;
  /// Whether the model of those sources is wanted, or the data without them.
  bool keeps = false;
};
Account rebuild(const parallel::Communicator& comm, const RebuildJob& job);

void report(const parallel::Communicator& comm, const std::string& result_file,
            const io::Destination& output);

struct SimulateJob {
  simulate::Recipe recipe;
  io::Destination output;
  Precision precision = Precision::float32;
  std::optional<int> threads;
};
void simulate(const parallel::Communicator& comm, const SimulateJob& job);

/// Each figure is there if both files hold what it needs. Lists go by true source.
struct Score {
  std::vector<std::pair<std::string, double>> errors;
  std::vector<Index> matches;  ///< The estimate for each true source, or -1.
  std::vector<double> correlations;
  std::vector<double> angles;  ///< Between mixing columns, in degrees, whatever their sign.
};
Score score(const parallel::Communicator& comm, const std::string& result_file,
            const std::string& truth_file);

/// Over a dataset's finite values, row by row: a check that it reads as it does elsewhere.
struct Checksums {
  double sum = 0;
  double weighted_sum = 0;  ///< Value i counts (i mod 97) + 1 times.
  double non_finite = 0;
  double unpacked_sum = 0;  ///< After scaling and fill values.
  double unpacked_non_finite = 0;
};
Checksums checksums(const parallel::Communicator& comm, const std::string& location);

}  // namespace orthant::commands
