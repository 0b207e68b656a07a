#pragma once

#include <vector>

#include "base/matrix.hpp"
#include "methods/separator.hpp"

namespace orthant::verdict {

/// One source's distribution over some of the fitted samples. Over all, its variance is 1.
struct SourceShape {
  double count = 0;
  double variance = 1;
  double skewness = 0;
  double kurtosis = 0;  ///< Excess.
  /// The quantiles at 0.1% and 99.9%.
  double low = 0;
  double high = 0;
  /// The share that is clearly below zero, beyond the model's own noise.
  double negative = 0;

  /// @param k The number of sources.
  bool looks_gaussian(Index k) const;
  /// Whether a handful of samples make it up.
  bool is_spike() const;
  bool is_two_sided() const;
  bool is_afloat() const;
};

struct SourceEvidence {
  std::vector<SourceShape> shapes;
  /// k x k, beyond what the model's own noise causes; zero where that is unknown.
  Matrix correlation;
  Index samples = 0;  ///< That were fitted.

  /// A larger correlation is neither slight nor chance.
  double correlation_bound() const;
};

/// Looks at a few thousand samples, and at more only for the sources that those leave undecided.
SourceEvidence examine_sources(const methods::Separation& separation);

}  // namespace orthant::verdict
