// The E-steps in which each sample has its own posterior covariance: per-sample EP, factorised mean
// field, linear response and exact enumeration. A sample's likelihood is exp(h's - s'Js / 2).
// Lanes hold samples, so a k x k matrix of vectors is the only storage.

#include <memory>

#include "kernels/cpu/posterior.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/per_sample.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/tilt.hpp"

HWY_BEFORE_NAMESPACE();
namespace orthant::kernels::HWY_NAMESPACE {

using V = Pack<double>;

/// One vector of samples.
struct Lanes {
  const Posterior& posterior;
  Index k;
  V* field;       ///< h
  V* mean;        ///< m0 on entry
  V* covariance;  ///< k x k
  V* scores;
  V* cavity_mean;
  V* cavity_variance;
  V* own_coupling;  ///< k x k, for samples with gaps; else null
  V* work;          ///< k x k, and 3 k more

  HWY_INLINE V& at(Index i, Index j) const { return covariance[i * k + j]; }
  HWY_INLINE V coupling(Index i, Index j) const {
    return own_coupling != nullptr ? own_coupling[i * k + j] : V(posterior.coupling(i, j));
  }
  /// h_i - (J m)_i
  HWY_INLINE V slope(Index i, const V* m) const {
    V sum = field[i];
    for (Index j = 0; j < k; ++j) sum += -coupling(i, j) * m[j];
    return sum;
  }
};

struct Verdict {
  V log_z;  ///< log of the integral of the likelihood over the prior
  V unconverged;
};

HWY_NOINLINE void tilt_source(const Lanes& x, Index i, Tilt<double>& result, V* scores = nullptr) {
  visit_inline(x.posterior.priors[i], [&]<class P>(const P& prior) HWY_ATTR {
    result = Site<P, V>(prior, x.cavity_variance[i]).tilt(x.cavity_mean[i], scores);
  });
}

/// The part of log Z that EP and mean field share. Fills in the scores, and the tilted variances.
HWY_INLINE V log_z_from_cavities(const Lanes& x, V* variances) {
  V log_z = 0;
  V* scores = x.scores;
  for (Index i = 0; i < x.k; ++i) {
    const Index parameters = parameter_count(x.posterior.priors[i]);
    Tilt<double> tilt;
    tilt_source(x, i, tilt, parameters > 0 ? scores : nullptr);
    scores += parameters;
    variances[i] = max(tilt.variance, 1e-6 * x.cavity_variance[i]);
    const V gap = x.mean[i] - x.cavity_mean[i];
    log_z += tilt.log_z +
             0.5 * (x.mean[i] * (x.field[i] + x.slope(i, x.mean)) +
                    gap * gap / x.cavity_variance[i] + log(x.cavity_variance[i]) + log_two_pi);
  }
  return log_z;
}

/// covariance -= weight c c', for its own column c, which is left in `column`.
HWY_INLINE void downdate(const Lanes& x, Index i, V weight, V* column) {
  for (Index j = 0; j < x.k; ++j) column[j] = x.at(i, j);
  for (Index a = 0; a < x.k; ++a) {
    const V factor = -weight * column[a];
    for (Index b = 0; b < x.k; ++b) x.at(a, b) = fma(factor, column[b], x.at(a, b));
  }
}

HWY_INLINE void start_from_shared_covariance(const Lanes& x) {
  for (Index i = 0; i < x.k * x.k; ++i) x.covariance[i] = x.posterior.covariance.values[i];
}

HWY_INLINE void find_cavity(const Lanes& x, Index i, V precision, V linear) {
  x.cavity_variance[i] = 1 / max(1 / x.at(i, i) - precision, 1e-9);
  x.cavity_mean[i] = x.mean[i] + x.cavity_variance[i] * (precision * x.mean[i] - linear);
}

/// Adaptive TAP. Site precisions stay positive, so that every cavity is a distribution.
/// It starts from the covariance (J + Lambda)^-1, whose log determinant is given.
HWY_INLINE Verdict expectation_propagation(const Lanes& x, V log_determinant) {
  V* const precision = x.work + x.k * x.k;
  V* const linear = precision + x.k;
  V* const column = linear + x.k;
  for (Index i = 0; i < x.k; ++i) precision[i] = x.posterior.precisions[i];
  for (Index i = 0; i < x.k; ++i) linear[i] = 0;
  V damping = 1;
  V earlier = 0;
  V unsettled = 1;
  for (int sweep = 0; sweep < 100 && total(unsettled) > 0; ++sweep) {
    V residual = 0;
    for (Index i = 0; i < x.k; ++i) {
      find_cavity(x, i, precision[i], linear[i]);
      Tilt<double> tilt;
      tilt_source(x, i, tilt);
      const V tau = x.cavity_variance[i];
      const V wanted = max(1 / max(tilt.variance, 1e-6 * tau) - 1 / tau, 1e-3);
      const V precision_step = damping * (wanted - precision[i]);
      const V linear_step = damping * (wanted * tilt.mean - tilt.score - linear[i]);
      residual = max(residual, abs(tilt.mean - x.mean[i]) / (tau * (1 + abs(tilt.score))));
      residual = max(residual, abs(tau / (1 + tau * wanted) - x.at(i, i)) / tau);
      const V growth = 1 + precision_step * x.at(i, i);
      const V shift = (linear_step - precision_step * x.mean[i]) / growth;
      downdate(x, i, precision_step / growth, column);
      for (Index j = 0; j < x.k; ++j) x.mean[j] += shift * column[j];
      log_determinant += -log(growth);
      precision[i] += precision_step;
      linear[i] += linear_step;
    }
    if (sweep >= 3) damping = select(residual > earlier, max(0.7 * damping, 0.25), damping);
    earlier = residual;
    unsettled = select(residual > x.posterior.tolerance, V(1), 0);
  }

  for (Index i = 0; i < x.k; ++i) find_cavity(x, i, precision[i], linear[i]);
  V* const excess = column;
  V log_z = log_z_from_cavities(x, excess) + 0.5 * log_determinant;
  // Where a precision was clipped, the tilted variance differs, and spreads to the other sources.
  for (Index i = 0; i < x.k; ++i) {
    log_z += -0.5 * log(x.at(i, i));
    excess[i] = (excess[i] - x.at(i, i)) / (x.at(i, i) * x.at(i, i));
  }
  std::copy_n(x.covariance, x.k * x.k, x.work);
  for (Index i = 0; i < x.k; ++i)
    for (Index a = 0; a < x.k; ++a)
      for (Index b = 0; b < x.k; ++b)
        x.at(a, b) += excess[i] * x.work[i * x.k + a] * x.work[i * x.k + b];
  return {log_z, unsettled};
}

/// Coordinate ascent on the factorised bound. Linear response then corrects the covariance to
/// (J + diag(1 / variance - J_ii))^-1.
HWY_INLINE Verdict mean_field(const Lanes& x) {
  V unsettled = 1;
  for (int sweep = 0; sweep < 1000 && total(unsettled) > 0; ++sweep) {
    V residual = 0;
    for (Index i = 0; i < x.k; ++i) {
      const V tau = 1 / x.coupling(i, i);
      x.cavity_variance[i] = tau;
      x.cavity_mean[i] = x.mean[i] + tau * x.slope(i, x.mean);
      Tilt<double> tilt;
      tilt_source(x, i, tilt);
      residual = max(residual, abs(tilt.mean - x.mean[i]) / (tau * (1 + abs(tilt.score))));
      x.mean[i] = tilt.mean;
    }
    unsettled = select(residual > 0.1 * x.posterior.tolerance, V(1), 0);
  }
  V* const variances = x.work;
  const V log_z = log_z_from_cavities(x, variances);
  if (x.posterior.e_step == EStep::mean_field) {
    for (Index i = 0; i < x.k; ++i)
      for (Index j = 0; j < x.k; ++j) x.at(i, j) = i == j ? variances[i] : V(0);
    return {log_z, unsettled};
  }
  start_from_shared_covariance(x);
  // Raising precisions first keeps the matrix positive definite on the way.
  for (const bool raising : {true, false}) {
    for (Index i = 0; i < x.k; ++i) {
      const V change = 1 / variances[i] - x.coupling(i, i) - x.posterior.precisions[i];
      const V step = raising ? max(change, 0) : min(change, 0);
      downdate(x, i, step / max(1 + step * x.at(i, i), 1e-3), x.work + x.k);
    }
  }
  return {log_z, unsettled};
}

/// One combination's posterior mean, and its log weight.
HWY_INLINE V condition_on(const Lanes& x, const Combination& combination, V* mean) {
  V log_weight = combination.log_weight;
  for (Index i = 0; i < x.k; ++i) {
    V sum = 0;
    for (Index j = 0; j < x.k; ++j) sum += combination.covariance(i, j) * x.field[j];
    mean[i] = sum + combination.mean[i];
    log_weight += x.field[i] * (0.5 * sum + combination.mean[i]);
  }
  return log_weight;
}

HWY_INLINE void add_exact_scores(const Lanes& x, const Combination& combination, V share,
                                 const V* mean) {
  V* scores = x.scores;
  for (Index i = 0; i < x.k; scores += parameter_count(x.posterior.priors[i++])) {
    if (parameter_count(x.posterior.priors[i]) == 0) continue;
    const auto& mixture = *std::get_if<MixturePrior>(&x.posterior.priors[i]);
    const Index c = combination.components[i];
    const V slope = x.slope(i, mean);
    for (Index other = 0; other < mixture.count; ++other)
      scores[3 * other] += share * ((other == c ? 1 : 0) - mixture.components[other].weight);
    scores[3 * c + 1] += share * slope;
    scores[3 * c + 2] += share * (0.5 * mixture.components[c].variance) *
                         (slope * slope - combination.curvatures[i]);
  }
}

HWY_INLINE Verdict enumerate(const Lanes& x) {
  V* const mean = x.work;
  V* const pivot =
      x.work + x.k;  // the likeliest combination's mean: moments about it do not cancel
  V top = -1e300;
  for (const Combination& combination : x.posterior.combinations) {
    const V log_weight = condition_on(x, combination, mean);
    for (Index i = 0; i < x.k; ++i) pivot[i] = select(log_weight > top, mean[i], pivot[i]);
    top = max(top, log_weight);
  }
  for (Index i = 0; i < x.k; ++i) x.mean[i] = 0;
  for (Index i = 0; i < x.k * x.k; ++i) x.covariance[i] = 0;
  const Index parameters = x.posterior.parameters();
  for (Index p = 0; p < parameters; ++p) x.scores[p] = 0;
  V sum = 0;
  for (const Combination& combination : x.posterior.combinations) {
    const V share = exp_of_negative(min(condition_on(x, combination, mean) - top, 0));
    sum += share;
    add_exact_scores(x, combination, share, mean);
    for (Index i = 0; i < x.k; ++i) mean[i] = mean[i] - pivot[i];
    for (Index i = 0; i < x.k; ++i) {
      x.mean[i] += share * mean[i];
      for (Index j = 0; j < x.k; ++j)
        x.at(i, j) += share * (combination.covariance(i, j) + mean[i] * mean[j]);
    }
  }
  for (Index p = 0; p < parameters; ++p) x.scores[p] = x.scores[p] / sum;
  for (Index i = 0; i < x.k; ++i) x.mean[i] = x.mean[i] / sum;
  for (Index i = 0; i < x.k; ++i)
    for (Index j = 0; j < x.k; ++j) x.at(i, j) = x.at(i, j) / sum - x.mean[i] * x.mean[j];
  for (Index i = 0; i < x.k; ++i) x.mean[i] += pivot[i];
  return {top + log(sum), 0};
}

HWY_INLINE Verdict infer_complete(const Lanes& x, const Inference<double>& group, Index t) {
  const Posterior& posterior = x.posterior;
  for (Index i = 0; i < x.k; ++i) x.mean[i] = load(group.start.at(i, t));
  V stand_in_log_z = 0;
  for (Index i = 0; i < x.k; ++i) {
    x.field[i] = posterior.precisions[i] * x.mean[i];
    for (Index j = 0; j < x.k; ++j) x.field[i] += x.coupling(i, j) * x.mean[j];
    stand_in_log_z += 0.5 * x.field[i] * x.mean[i];
  }
  start_from_shared_covariance(x);
  const Verdict verdict = posterior.e_step == EStep::exact ? enumerate(x)
                          : posterior.e_step == EStep::per_sample_ep
                              ? expectation_propagation(x, posterior.log_determinant)
                              : mean_field(x);
  return {verdict.log_z - stand_in_log_z, verdict.unconverged};
}

/// Gauss-Jordan elimination of a positive definite matrix; returns the inverse's log determinant.
HWY_INLINE V invert_covariance(const Lanes& x) {
  V log_determinant = 0;
  for (Index p = 0; p < x.k; ++p) {
    const V pivot = 1 / x.at(p, p);
    log_determinant += log(pivot);
    x.at(p, p) = 1;
    for (Index j = 0; j < x.k; ++j) x.at(p, j) = x.at(p, j) * pivot;
    for (Index i = 0; i < x.k; ++i) {
      if (i == p) continue;
      const V factor = -x.at(i, p);
      x.at(i, p) = 0;
      for (Index j = 0; j < x.k; ++j) x.at(i, j) += factor * x.at(p, j);
    }
  }
  return log_determinant;
}

/// Per-sample EP on the channels that each sample has.
HWY_NOINLINE void infer_with_gaps(const Lanes& x, const Inference<double>& group, Index t,
                                  double* spread, Verdict& verdict) {
  const Table& a = x.posterior.mixing;
  const Index d = a.rows;
  const V valid = ones_before<double>(group.samples - t);
  V log_scale = 0;
  for (Index i = 0; i < x.k; ++i) x.field[i] = x.mean[i] = 0;
  for (Index i = 0; i < x.k * x.k; ++i) x.own_coupling[i] = 0;
  for (Index c = 0; c < d; ++c) {
    const V w = select(load(group.stored.at(d + c, t)) > 0.5, valid, 0);
    const V u = w * (x.posterior.gains[c] * load(group.stored.at(c, t)) + x.posterior.offsets[c]);
    store(u, group.residuals.at(c, t));
    store(w, group.residuals.at(d + x.k + c, t));
    log_scale += -0.5 * (u * u + log_two_pi * w);
    for (Index i = 0; i < x.k; ++i) {
      x.field[i] += a(c, i) * u;
      for (Index j = 0; j < x.k; ++j) x.own_coupling[i * x.k + j] += (a(c, i) * a(c, j)) * w;
    }
  }
  std::copy_n(x.own_coupling, x.k * x.k, x.covariance);
  for (Index i = 0; i < x.k; ++i) x.at(i, i) += x.posterior.precisions[i];
  const V log_determinant = invert_covariance(x);
  for (Index i = 0; i < x.k; ++i)
    for (Index j = 0; j < x.k; ++j) x.mean[i] += x.at(i, j) * x.field[j];
  verdict = expectation_propagation(x, log_determinant);
  verdict.log_z += log_scale;

  for (Index i = 0; i < x.k; ++i) store(valid * x.mean[i], group.residuals.at(d + i, t));
  for (Index c = 0; c < d && spread != nullptr; ++c) {
    const V w = load(group.residuals.at(d + x.k + c, t));
    V residual = load(group.residuals.at(c, t));
    for (Index i = 0; i < x.k; ++i) {
      residual += -a(c, i) * w * x.mean[i];
      V sum = 0;
      for (Index j = 0; j < x.k; ++j) sum += a(c, j) * x.at(j, i);
      spread[c * x.k + i] += total(w * sum);
    }
    store(residual, group.residuals.at(c, t));
  }
}

HWY_NOINLINE void infer_lanes(const Lanes& x, const Inference<double>& group, Index t,
                              const InferenceSums& sums) {
  const Posterior& posterior = x.posterior;
  Verdict verdict;
  if (x.own_coupling != nullptr) {
    infer_with_gaps(x, group, t, sums.gap_spread, verdict);
  } else {
    verdict = infer_complete(x, group, t);
  }
  const V valid = ones_before<double>(group.samples - t);
  *sums.log_ratio += total(valid * verdict.log_z);
  *sums.unconverged += total(valid * verdict.unconverged);
  for (Index i = 0; i < x.k; ++i) {
    const V slope = valid * x.slope(i, x.mean);
    store(valid * posterior.precisions[i] * x.mean[i] - slope, group.gamma.at(i, t));
    store(x.mean[i], group.mean.at(i, t));
    store(max(x.at(i, i), 0), group.variance.at(i, t));
    sums.squared_slopes[i] += total(slope * slope * x.mean[i] * x.mean[i]);
    for (Index j = 0; j <= i; ++j) sums.spread[i * x.k + j] += total(valid * x.at(i, j));
  }
  for (Index p = 0; p < group.scores.rows; ++p) store(valid * x.scores[p], group.scores.at(p, t));
}

void infer_group(const Posterior& posterior, const Inference<double>& group,
                 const InferenceSums& sums, Buffer& scratch) {
  const Index k = group.start.rows;
  const Index packs = 3 * k * k + 7 * k + group.scores.rows;
  V* const first = reinterpret_cast<V*>(scratch.reserve_for<double>(packs * lanes<double>));
  V* const scores = first + 2 * k + k * k;
  V* const cavities = scores + group.scores.rows;
  const Lanes x{posterior,
                k,
                first,
                first + k,
                first + 2 * k,
                scores,
                cavities,
                cavities + k,
                posterior.mixing.rows > 0 ? cavities + 2 * k : nullptr,
                cavities + 2 * k + k * k};
  for (Index t = 0; t < whole_tiles(group.samples); t += lanes<double>)
    infer_lanes(x, group, t, sums);
}

}  // namespace orthant::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace orthant::kernels {

HWY_EXPORT(infer_group);

Inferrer<double> per_sample_inferrer(const Posterior& posterior) {
  return [&posterior, scratch = std::make_shared<Buffer>()](const Inference<double>& group,
                                                            const InferenceSums& sums) {
    HWY_DYNAMIC_DISPATCH(infer_group)(posterior, group, sums, *scratch);
  };
}

}  // namespace orthant::kernels
#endif
