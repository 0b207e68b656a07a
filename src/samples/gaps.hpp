#pragma once

#include "samples/source.hpp"
#include "samples/survey.hpp"

namespace orthant::samples {

/// A source with missing values as one without: its d channels with each gap filled, and then d
/// more that are 1 where a value is present. A sample without any value stays invalid.
class GapSource : public SourceView {
 public:
  /// @param fills Per channel.
  /// @param unwanted Ascending; these count as missing.
  GapSource(const Source& source, std::vector<double> fills, std::vector<Index> unwanted);

  Index channels() const override { return 2 * viewed().channels(); }
  kernels::Rows read(Index first, Index count, kernels::Buffer& buffer) const override;

 private:
  std::vector<double> fills_;
  std::vector<Index> unwanted_;
};

/// From the survey of a `GapSource`: each channel's mean over the values that it has.
std::vector<double> means_without_gaps(const Survey& doubled, const std::vector<double>& fills);

/// From the survey of one whose fills are those means: a survey of the d channels, with each
/// covariance taken over the samples that have both values.
Survey pairwise_survey(const Survey& doubled);

}  // namespace orthant::samples
