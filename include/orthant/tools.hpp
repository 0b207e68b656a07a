#pragma once

#include <cstdint>
#include <orthant/communicator.hpp>
#include <orthant/input.hpp>
#include <orthant/output.hpp>
#include <orthant/result.hpp>
#include <string>
#include <vector>

/// The jobs around a fit. Those that take a communicator are collective.
namespace orthant {

/// Writes one HTML page that shows and judges a result.
ORTHANT_API void write_report(const Communicator& comm, const std::string& result_file,
                              const Output& output);

/// A synthetic mixture. A sample depends only on the recipe and its index.
struct Recipe {
  Index sources = 4;
  /// By default as many as sources.
  std::optional<Index> channels;
  Index samples = 100'000;
  /// One name for all sources, or a list that they go through in turn; by default exponential.
  std::vector<std::string> distributions;
  /// The ratio of the mixing matrix's extreme singular values; their root mean square is 1.
  double condition = 3;
  /// Standard deviation of the Gaussian noise on each channel.
  double noise = 0;
  /// Added to every source.
  double baseline = 0;
  std::uint64_t seed = 0;
};
/// Writes /x, /truth/sources and /truth/mixing. Of the options, only the resources count.
ORTHANT_API void write_mixture(const Communicator& comm, const Recipe& recipe,
                               const Options& options, const Output& output);

/// Each figure is there if both files hold what it needs. Lists go by true source.
struct Score {
  std::vector<std::pair<std::string, double>> errors;
  std::vector<Index> matches;  ///< The estimate for each true source, or -1.
  std::vector<double> correlations;
  std::vector<double> angles;  ///< Between mixing columns, in degrees, whatever their sign.
};
/// Compares what `fit` or `apply` wrote with another file's /truth.
ORTHANT_API Score score(const Communicator& comm, const std::string& result_file,
                        const std::string& truth_file);

/// What is in an input, a result or a checkpoint, and how `fit` would read it, as JSON.
/// @param with_sums Read the first array through, and add its checksums.
ORTHANT_API std::string describe(const Communicator& comm, const Input& input,
                                 bool with_sums = false);

/// A result's figures and notes, without its matrices, as JSON.
ORTHANT_API std::string describe(const Result& result);

/// For a program that uses HDF5 and the BLAS through Orthant alone: stops the BLAS's idle threads,
/// and skips HDF5's clean-up at exit. Call it first, before MPI starts.
ORTHANT_API void dedicate_process();

}  // namespace orthant
