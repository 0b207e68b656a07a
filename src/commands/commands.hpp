#pragma once

#include <optional>
#include <orthant/options.hpp>
#include <orthant/result.hpp>
#include <string>
#include <vector>

#include "io/output_file.hpp"
#include "parallel/communicator.hpp"
#include "simulate/mixture.hpp"

/// The program's jobs, from files to files. All are collective.
namespace orthant::commands {

struct Input {
  std::string location;  ///< FILE or FILE:/dataset
  std::optional<Index> channel_axis;
};

struct FitJob {
  Input input;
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
  Input input;
  io::Destination output;
  Precision precision = Precision::float32;
  std::optional<int> threads;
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

/// /truth/mixing, rescaled for sources of unit variance if /truth/sources is there.
Table unit_variance_mixing(const samples::Team& team, const std::string& truth_file);

}  // namespace orthant::commands
