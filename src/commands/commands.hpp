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
};
Result fit(const parallel::Communicator& comm, FitJob job);

struct ApplyJob {
  std::string result_file;
  io::InputSpec input;
  io::Destination output;
  /// Only its resources count.
  Options options;
  bool write_variances = false;
};
/// Returns the mean log-likelihood, for a noisy model.
std::optional<double> apply(const parallel::Communicator& comm, const ApplyJob& job);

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

/// /truth/mixing, rescaled for sources of unit variance if /truth/sources is there.
Table unit_variance_mixing(const samples::Team& team, const std::string& truth_file);

}  // namespace orthant::commands
