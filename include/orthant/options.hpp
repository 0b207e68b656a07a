#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <orthant/table.hpp>
#include <string>
#include <vector>

namespace orthant {

/// The list of methods, with the default first. Each has a folder of its name in src/methods.
#define ORTHANT_METHODS(EACH) EACH(nonneg) EACH(noisy) EACH(ica)

#define ORTHANT_ENUMERATOR(name) name,
enum class Method { ORTHANT_METHODS(ORTHANT_ENUMERATOR) };
#undef ORTHANT_ENUMERATOR

enum class Optimizer { lbfgs, gradient, pca, em, adaptive_em, bfgs, vb_em, fastica };
enum class Refinement { automatic, shape, floor, cone, none, mixture };
enum class Eigensolver { automatic, root, scalapack, subspace };
enum class Init { automatic, identity, random };
enum class Precision { float32, float64 };
enum class Device { cpu, cuda };
enum class NoiseModel { isotropic, diagonal, full };
enum class EStep { shared_ep, per_sample_ep, mean_field, linear_response, exact };

/// Per rank.
inline constexpr int most_threads = 1024;

/// One step of a search.
struct Iteration {
  std::string stage;       ///< What is being minimised, and on which share of the samples.
  double objective = 0;    ///< Per sample; lower is better. Comparable within a stage.
  double distance = 0;     ///< The figure that is compared with the tolerance.
  double progress = 0;     ///< A guess at the finished share of this stage, 0 to 1.
  double passes = 0;       ///< Work so far, in full passes; subsets count pro rata.
  double seconds = 0;      ///< Since the fit began.
  Index stage_number = 0;  ///< Counts the stages from 1.
};

/// Every rank passes the same options. Setting one that the method would ignore is an error.
struct Options {
  Method method = Method::nonneg;
  Optimizer optimizer = Optimizer::lbfgs;
  /// Number of sources; by default taken from the spectrum.
  std::optional<Index> sources;
  /// Or: as many as hold this share of the variance.
  std::optional<double> variance_share;
  /// Scale the channels to unit variance before reducing the dimension.
  bool standardize = false;
  /// Or scale them to equal photon noise: by the root of their mean.
  bool photon_weights = false;
  /// Fit every valid sample: hold out no outlier, saturated sample or border.
  bool keep_outliers = false;

  /// For `nonneg` with `lbfgs`; by default chosen from the data.
  std::optional<Refinement> refinement;

  // For `noisy` only.
  /// Try every count from `sources` to this one, and choose by BIC.
  std::optional<Index> most_sources;
  /// One for all sources, or one each, as `--prior` spells them; by default "mixture".
  std::vector<std::string> priors;
  /// By default isotropic.
  std::optional<NoiseModel> noise;
  /// Fixes the noise: 1 x 1, channels x 1 or channels x channels.
  std::optional<Table> noise_covariance;
  /// By default shared EP, or per-sample EP where that fails.
  std::optional<EStep> e_step;

  // For `nonneg` and `noisy`.
  bool positive_mixing = false;
  /// The known first columns of the mixing matrix, channels x count; and their names, if any.
  std::optional<Table> fixed_columns;
  std::vector<std::string> column_names;
  /// A known dark level: 1 x 1 or channels x 1.
  std::optional<Table> offset;

  Init init = Init::automatic;
  /// Start from this channels x sources matrix, such as an earlier result's `mixing`.
  std::optional<Table> initial_mixing;
  /// Step size of `gradient` and `pca`.
  std::optional<double> step;
  std::optional<Index> max_iterations;
  /// Converged once no entry of the next step exceeds this, in radians; for `noisy`, once less
  /// log-likelihood than this is left to gain per sample.
  std::optional<double> tolerance;
  std::uint64_t seed = 0;
  /// Further runs, each from its own start on its own part of the samples, to measure stability.
  Index restarts = 0;

  /// Of the stored samples and the passes. Moments and steps are always float64.
  Precision precision = Precision::float32;
  /// Per rank; by default this rank's share of the CPUs that it may run on.
  std::optional<int> threads;
  /// Per rank; samples beyond it go to `scratch`. By default its share of what the job may use.
  std::optional<Index> memory_bytes;
  /// By default TMPDIR, if that is on a disk, or else /var/tmp.
  std::optional<std::string> scratch;
  /// By default chosen by the number of channels and sources.
  Eigensolver eigensolver = Eigensolver::automatic;
  /// Only `cpu` is available.
  Device device = Device::cpu;

  /// The file that a stopped fit leaves, and resumes from. By default the output's name and
  /// ".ckpt", or none if there is no output file.
  std::optional<std::string> checkpoint;
  /// Seconds between checkpoints; by default from 1, growing to 60.
  std::optional<double> checkpoint_interval;
  /// Stop, and save, before this many seconds have passed.
  std::optional<double> time_limit;

  /// The true channels x sources mixing of unit-variance sources: adds the errors to the history.
  std::optional<Table> true_mixing;
  /// Matrices to read from FILE or FILE:/dataset, by the name of their field here.
  std::map<std::string, std::string> matrix_files;

  /// Called on rank 0 only. The library itself prints nothing.
  std::function<void(const Iteration&)> on_iteration;
  std::function<void(const std::string&)> on_note;
  /// Asked often, on every rank and from any thread. Once it is true on one, all throw `Stopped`.
  std::function<bool()> should_stop;
};

}  // namespace orthant
