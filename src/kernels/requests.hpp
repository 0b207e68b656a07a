#pragma once

#include <algorithm>
#include <orthant/options.hpp>
#include <variant>
#include <vector>

#include "base/affine_map.hpp"
#include "kernels/bins.hpp"
#include "kernels/faces.hpp"
#include "kernels/priors.hpp"

namespace orthant::kernels {

// A request says which sums a pass takes over the samples. Each lists them in order, for k
// outputs; matrices are row by row.

/// y y' (k x k, lower triangle), y (k); in float64, whatever the samples' precision.
struct MomentSums {
  AffineMap map;

  Index size() const { return map.outputs() * (map.outputs() + 1); }
  friend void serialize(auto& archive, MomentSums& sums) { archive(sums.map); }
};

/// With f = min(0, y): f y' (k x k), [y < 0] (k), f (k); a histogram of -f > 0 (k x bins, of which
/// there may be none); and if asked f f' (k x k, lower triangle).
struct NegativeSums {
  AffineMap map;
  bool with_outer_product = false;
  Bins bins;
  /// Negative values are expected to be so rare that it pays to visit them one by one.
  bool is_sparse = false;

  Index size() const {
    return map.outputs() * (map.outputs() * (with_outer_product ? 2 : 1) + 2 + bins.count());
  }
  friend void serialize(auto& archive, NegativeSums& sums) {
    archive(sums.map, sums.with_outer_product, sums.bins, sums.is_sparse);
  }
};

/// With g = tanh y: g y' (k x k), g^2 (k), log cosh y (k).
struct TanhSums {
  AffineMap map;

  Index size() const { return map.outputs() * (map.outputs() + 2); }
  friend void serialize(auto& archive, TanhSums& sums) { archive(sums.map); }
};

/// With g_i the sum over m of slopes(i, m) max(0, y_i - knots(i, m)): g y' (k x k).
struct HingeSums {
  AffineMap map;
  Table knots;
  Table slopes;

  Index size() const { return map.outputs() * map.outputs(); }
  friend void serialize(auto& archive, HingeSums& sums) {
    archive(sums.map, sums.knots, sums.slopes);
  }
};

/// y z' (k x rows).
struct CrossSums {
  AffineMap map;

  Index size() const { return map.matrix.size(); }
  friend void serialize(auto& archive, CrossSums& sums) { archive(sums.map); }
};

/// Per output, counts of the negative values by magnitude, then of the others (k x 2 bins).
struct HistogramSums {
  AffineMap map;
  Bins bins;

  Index size() const { return map.outputs() * 2 * bins.count(); }
  friend void serialize(auto& archive, HistogramSums& sums) { archive(sums.map, sums.bins); }
};

/// Those of `FaceAdder`, for the m outputs of `map`.
struct FaceSums {
  AffineMap map;
  FaceModel model;

  Index size() const { return model.sum_count(); }
  friend void serialize(auto& archive, FaceSums& sums) { archive(sums.map, sums.model); }
};

/// For exact enumeration: given one component per source, the posterior is
/// N(covariance h + mean, covariance), with log weight h'(covariance h / 2 + mean) + log_weight.
struct Combination {
  std::vector<Index> components;
  Table covariance;
  std::vector<double> mean;
  std::vector<double> curvatures;  ///< The diagonal of J - J covariance J.
  double log_weight = 0;

  friend void serialize(auto& archive, Combination& c) {
    archive(c.components, c.covariance, c.mean, c.curvatures, c.log_weight);
  }
};

/// The noisy model as an E-step needs it. A sample's likelihood is exp(h's - s'Js / 2). Were each
/// prior N(0, 1 / Lambda_i), the posterior would be N(m0, C), with C = (J + Lambda)^-1 and
/// m0 = C h. The true posterior mean is written m = m0 + C gamma.
struct Posterior {
  EStep e_step = EStep::shared_ep;
  AffineMap start;                 ///< z to m0
  Table coupling;                  ///< J
  std::vector<double> precisions;  ///< Lambda
  Table covariance;                ///< C
  double log_determinant = 0;      ///< Of C.
  std::vector<Prior> priors;
  std::vector<Combination> combinations;
  double tolerance = 0;  ///< On the relative change of gamma in a sweep.

  /// For samples with gaps, which are stored as d values v and d flags w: the mixing matrix where
  /// the noise is white, and the map u_j = w_j (gains_j v_j + offsets_j) to there. J is then each
  /// sample's own. Otherwise these are empty.
  Table mixing;
  std::vector<double> gains;
  std::vector<double> offsets;

  double cavity_variance(Index i) const {
    return covariance(i, i) / std::max(1 - precisions[i] * covariance(i, i), 1e-9);
  }
  /// Of the learned priors.
  Index parameters() const {
    Index count = 0;
    for (const Prior& prior : priors) count += parameter_count(prior);
    return count;
  }
  friend void serialize(auto& archive, Posterior& p) {
    archive(p.e_step, p.start, p.coupling, p.precisions, p.covariance, p.log_determinant, p.priors,
            p.combinations, p.tolerance, p.mixing, p.gains, p.offsets);
  }
};

/// gamma z' (k x rows), gamma gamma' (k x k, lower triangle), gamma (k); the posterior covariance
/// (k x k, lower triangle), or for shared EP the tilted curvatures on a diagonal; (g_i m_i)^2 (k)
/// with g = h - J m; log Z_i (k; shared EP only); the rest of the log-likelihood beyond the
/// Gaussian part (1); unconverged samples (1); and for each learned prior its scores' outer product
/// (lower triangle) and its scores.
///
/// With gaps, the Gaussian part is included, and for a gradient there follow, with r = w (u - A m):
/// the moments of (r, m, w) (lower triangle, then sums), and w_j times row j of A times the
/// covariance (d x k).
struct PosteriorSums {
  Posterior posterior;
  /// Without it, nothing grows as the square of the channels.
  bool is_for_gradient = true;

  bool has_gap_moments() const { return is_for_gradient && posterior.mixing.rows > 0; }
  Index size() const {
    const Index k = posterior.start.outputs();
    Index count = k * (posterior.start.matrix.cols() + 2 * k + 3) + 2;
    for (const Prior& prior : posterior.priors)
      count += parameter_count(prior) * (parameter_count(prior) + 1);
    const Index d = posterior.mixing.rows;
    return has_gap_moments() ? count + (2 * d + k) * (2 * d + k + 1) + d * k : count;
  }
  friend void serialize(auto& archive, PosteriorSums& sums) {
    archive(sums.posterior, sums.is_for_gradient);
  }
};

using Request = std::variant<MomentSums, NegativeSums, TanhSums, HingeSums, HistogramSums,
                             CrossSums, FaceSums, PosteriorSums>;

/// Each source's posterior mean, times its scale, and then if asked each one's variance.
struct PosteriorMoments {
  Posterior posterior;
  std::vector<double> scales;
  bool with_variances = false;

  Index outputs() const { return std::ssize(scales) * (with_variances ? 2 : 1); }
  friend void serialize(auto& archive, PosteriorMoments& moments) {
    archive(moments.posterior, moments.scales, moments.with_variances);
  }
};

/// The least squares of a sample y on k columns Q C, with Q orthonormal, by amounts that are never
/// negative. It is stored as Q'y and then |y|^2. The outputs are the amounts and the residual's
/// length.
struct Amounts {
  /// The squared lengths of the residual and of y follow the outputs, only to be summed.
  static constexpr Index summed = 2;

  Table columns;  ///< C
  bool sum_to_one = false;

  Index outputs() const { return columns.columns + 1; }
  friend void serialize(auto& archive, Amounts& a) { archive(a.columns, a.sum_to_one); }
};

/// What is written out for each stored sample.
using Readout = std::variant<AffineMap, PosteriorMoments, Amounts>;

inline Index summed_count(const Readout& readout) {
  return std::holds_alternative<Amounts>(readout) ? Amounts::summed : 0;
}

inline Index output_count(const Readout& readout) {
  return std::visit([](const auto& outputs) { return outputs.outputs(); }, readout);
}

inline Index sum_count(const Request& request) {
  return std::visit([](const auto& sums) { return sums.size(); }, request);
}

}  // namespace orthant::kernels
