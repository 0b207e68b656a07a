#pragma once

#include <orthant/communicator.hpp>
#include <orthant/input.hpp>
#include <orthant/output.hpp>
#include <orthant/result.hpp>
#include <span>
#include <vector>

/// Fitting a model, and using it. A function that takes a communicator is collective: every rank
/// gets the same value, or throws the same `Error`. Pass `{}` to work in one process.
namespace orthant {

/// The result's bits depend neither on the ranks and threads nor on how the samples are held.
/// A stopped fit throws `Stopped`, and the same call resumes it from its checkpoint.
ORTHANT_API Result fit(const Communicator& comm, const Input& input, const Options& options = {},
                       const Output& output = {});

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
  /// For these ranks, and for more.
  std::vector<Layout> layouts;
};
/// Checks all that `fit` can check without reading a sample, and writes nothing.
ORTHANT_API Plan plan(const Communicator& comm, const Input& input, const Options& options = {},
                      const Output& output = {});

/// What `apply` or `rebuild` did.
struct Account {
  Index samples = 0;
  /// How many sources were computed or kept.
  Index sources = 0;
  /// Per valid sample, from `apply`, for a method that has one.
  std::optional<double> log_likelihood;
  std::vector<std::string> notes;
  /// With abundances: the residual's length over the data's, under the channels' weights.
  std::optional<double> lack_of_fit;
};

/// Computes the sources of any data with the model's channels, and its likelihood. What `input`
/// leaves open of the axes, the joining and the fill value is as in the fit. Of the options, only
/// the resources and `should_stop` count.
ORTHANT_API Account apply(const Communicator& comm, const Model& model, const Input& input,
                          const Options& options = {}, const Output& output = {});

/// Which sources go into rebuilt data. Give at most one of the two.
struct Blend {
  /// The model of these sources alone.
  Ranges keep;
  /// The data less these sources.
  Ranges drop;
};
/// Computes the data again from chosen sources, and otherwise works as `apply` does.
ORTHANT_API Account rebuild(const Communicator& comm, const Model& model, const Input& input,
                            const Blend& blend, const Options& options = {},
                            const Output& output = {});

/// The short form of `apply`, in one process and in its argument's precision: the samples x sources
/// values of samples x channels values.
ORTHANT_API std::vector<float> separate(const Model& model, std::span<const float> samples,
                                        int threads = 1);
ORTHANT_API std::vector<double> separate(const Model& model, std::span<const double> samples,
                                         int threads = 1);

/// Writes the file that `fit` writes, without the sources.
ORTHANT_API void save(const Communicator& comm, const Result& result, const Output& output);
/// Reads a result of this or any earlier release.
ORTHANT_API Result load(const Communicator& comm, const std::string& path);

}  // namespace orthant
