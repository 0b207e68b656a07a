#pragma once

#include "base/matrix.hpp"
#include "samples/store.hpp"
#include "samples/team.hpp"

/// The levels of recordings that are joined along samples.
namespace orthant::samples {

/// Calls `body(input, from, count)` for each input's part of `count` samples from the global index
/// `first`; `from` counts within those.
template <class Body>
void for_each_input(const std::vector<Index>& bounds, Index first, Index count, const Body& body) {
  Index input = std::upper_bound(bounds.begin(), bounds.end(), first) - bounds.begin() - 1;
  for (Index from = 0; from < count; ++input) {
    const Index end = std::min(count, bounds[input + 1] - first);
    body(input, from, end - from);
    from = end;
  }
}

/// A source with each input's level taken off.
class LevelledSource : public SourceView {
 public:
  /// @param levels inputs x channels; if it is empty, the samples pass unchanged.
  LevelledSource(const Source& source, Table levels)
      : SourceView(source), levels_(std::move(levels)), bounds_(source.input_bounds()) {}

  kernels::Rows read(Index first, Index count, kernels::Buffer& buffer) const override;
  std::vector<Index> unwanted_channels() const override { return viewed().unwanted_channels(); }
  const Table& levels() const { return levels_; }

 private:
  Table levels_;
  std::vector<Index> bounds_;
};

/// Of the samples that a store fits, per input.
struct InputMeans {
  Matrix means;  ///< inputs x rows; zero for an input without such samples
  Vector counts;
};

/// One pass. Collective.
/// @param bounds As `Source::input_bounds` gives them.
InputMeans input_means(const Team& team, const Store& store, const std::vector<Index>& bounds);

/// A whole number per input, from its length and a few of its samples, by which a model knows it
/// again under any name and in any format. Results store these, so they must never change.
/// Collective.
std::vector<double> input_keys(const Team& team, const Source& source);

}  // namespace orthant::samples
