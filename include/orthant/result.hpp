#pragma once

#include <cstdint>
#include <map>
#include <orthant/input.hpp>
#include <orthant/options.hpp>
#include <orthant/table.hpp>
#include <string>
#include <vector>

namespace orthant {

/// A source is `scale` times a variable of unit variance with this prior.
struct SourcePrior {
  std::string name;
  /// A mixture's components.
  std::vector<double> weights, means, variances;
  double scale = 1;
  /// The site precision that shared EP used.
  double precision = 1;
};

/// What `noisy` adds to a model.
struct NoisyModel {
  /// channels x 1, the diagonal, unless the noise model is full.
  Table noise_covariance;
  std::vector<SourcePrior> priors;
  EStep e_step = EStep::shared_ep;
};

/// How the data was read. `apply` and `rebuild` repeat it, but for the masks.
struct Reading {
  std::vector<std::string> inputs, masks, fit_masks;
  Join join = Join::samples;
  std::optional<std::vector<Index>> channel_axes;
  std::optional<double> fill_value;
  /// Empty if the input names none.
  std::vector<std::string> channel_names;
  /// The channels' wavelengths or energies, if the input has them.
  std::optional<Coordinate> channel_coordinate;
  /// Of the first input: one for each axis of its samples, or none.
  std::vector<std::optional<Coordinate>> sample_coordinates;
  bool invert_masks = false;
  bool invert_fit_masks = false;
};

/// x = mixing s + offset and s = unmixing (x - offset), in the data's units.
/// Sources have unit variance, and are ordered by the variance that they explain; but those of
/// known columns come first, and in those columns' units.
struct Model {
  Table mixing;     ///< channels x sources
  Table unmixing;   ///< sources x channels
  Table whitening;  ///< sources x channels: the paper's V; empty for `noisy`
  std::vector<double> offset;
  std::vector<double> mean;                 ///< Per channel, over the fitted samples.
  std::vector<double> deviation;            ///< Likewise.
  std::vector<std::uint8_t> channels_used;  ///< 0 for a constant, repeated or dead channel.
  /// With it, sources are posterior means, and `unmixing` is only the best linear estimate.
  std::optional<NoisyModel> noisy;
  Method method{};
  Reading reading;
  /// Where it was loaded from, if anywhere.
  std::string file;
  /// That file, and any that it links to. No output replaces one of them.
  std::vector<std::string> protected_files;
  /// inputs x channels, if joined signed recordings kept their own levels: each one's offset is
  /// `offset` plus its row. Otherwise empty.
  Table levels;
  /// Per row of `levels`: the number by which `apply` and `rebuild` know that recording.
  std::vector<double> level_keys;
  /// channels x sources: each column of `mixing`, as large as in a pure sample. Empty for signed
  /// sources.
  Table endmembers;
  /// By which the fit multiplied each channel's misfit; zero for one that is not used.
  std::vector<double> channel_weights;
  /// Empty unless known columns came with names.
  std::vector<std::string> source_names;
};

enum class Termination {
  converged,
  iteration_limit,
  stalled,  ///< Rounding stopped all progress short of the tolerance.
};

/// One of the runs that `Options::restarts` asks for. Its sources are matched to the model's.
struct Restart {
  /// channels x sources; a column is NaN if the run has no source for it.
  Table mixing;
  /// In degrees: the most that each column has turned towards another of the model's.
  std::vector<double> angles;
  Termination termination = Termination::converged;
  double objective = 0;
  Index iterations = 0;
};

/// A source whose stability is below this counts as unstable.
inline constexpr double least_stability = 0.8;

/// Where the time of one call went. It is not saved.
struct Timing {
  struct Part {
    std::string activity;
    double seconds = 0;  ///< Of rank 0.
    /// By what share the slowest rank exceeds the mean; none for work that is uneven by nature.
    std::optional<double> imbalance;
  };
  std::vector<Part> parts;
  double seconds = 0;
  Index collectives = 0;
  int ranks = 1;
  int threads = 1;
};

struct Summary {
  Termination termination = Termination::converged;
  Index samples = 0;          ///< In the input.
  Index invalid_samples = 0;  ///< Left out for a NaN or an infinity.
  Index masked_samples = 0;
  Index outliers = 0;  ///< Left out of the fit, like the next; they still get sources.
  Index saturated_samples = 0;
  Index rank = 0;  ///< Numerical rank of the channels' covariance.
  Index iterations = 0;
  double objective = 0;
  double passes = 0;  ///< The search's work, in full passes.
  double seconds = 0;
  std::vector<double> eigenvalues;  ///< Of the covariance that was truncated, largest first.
  std::vector<std::string> notes;   ///< What was left out or decided, in words.
  /// What speaks against this result, in words; empty if nothing does.
  std::vector<std::string> doubts;
  /// The sources that they concern, by the kind of doubt, such as `gaussian` or `unstable`.
  std::map<std::string, std::vector<Index>> doubted_sources;
  /// Per source, in degrees: how far other admissible solutions lie. Empty if none were sought.
  std::vector<double> ambiguity;
  /// The method's own results, under their names in the result file, such as `log_likelihood`.
  std::map<std::string, double> figures;
  /// What was chosen from the data, such as `refinement`.
  std::map<std::string, std::string> choices;
  /// For a range of counts: `sources`, `log_likelihood` and `bic` of each.
  std::map<std::string, std::vector<double>> selection;
  /// One entry per iteration of `objective`, `passes`, `seconds` and, given the truth, the errors.
  std::map<std::string, std::vector<double>> history;
  std::vector<Restart> restarts;
  /// Per source, 1 - (its mean angle over the restarts) / 45 degrees, and at least 0.
  std::vector<double> stability;
  /// Those that the result depends on, as JSON, under their command-line names.
  std::string options;
  Timing timing;
};

/// Running out of iterations is not an error: read `summary.termination`.
struct Result {
  Model model;
  Summary summary;
};

}  // namespace orthant
