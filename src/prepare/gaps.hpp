#pragma once

#include "prepare/survey.hpp"
#include "samples/projection.hpp"

namespace orthant::prepare {

/// A source with missing values as one without: its d channels with each gap filled, and then d
/// more that are 1 where a value is present. A sample without any value stays invalid.
class GapSource : public samples::SourceView {
 public:
  /// @param fills Per channel.
  /// @param unwanted Ascending; these count as missing.
  GapSource(const samples::Source& source, std::vector<double> fills, std::vector<Index> unwanted);

  Index channels() const override { return 2 * viewed().channels(); }
  kernels::Rows read(Index first, Index count, kernels::Buffer& buffer) const override;

 private:
  std::vector<double> fills_;
  std::vector<Index> unwanted_;
};

/// The projection of a `GapSource` to z = matrix (x - mean), for a matrix with a row per used
/// channel, and then to those channels' flags.
samples::Projection projection_with_gaps(kernels::Scaling scaling, const Matrix& matrix,
                                         const Vector& mean, const Vector& deviation,
                                         const std::vector<Index>& used);

/// From the survey of a `GapSource`: each channel's mean over the values that it has.
std::vector<double> means_without_gaps(const Survey& doubled, const std::vector<double>& fills);

/// From the survey of one whose fills are those means: a survey of the d channels, with each
/// covariance taken over the samples that have both values.
Survey pairwise_survey(const Survey& doubled);

}  // namespace orthant::prepare
